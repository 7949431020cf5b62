#include "server/api/rest/openapi.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "server/api/rest/route.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::rest {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using Json = nlohmann::json;

Json Typed(const char* type, const char* format = nullptr) {
  Json schema = {{"type", type}};
  if (format != nullptr) schema["format"] = format;
  return schema;
}

Json Content(const char* type, Json schema) { return {{type, {{"schema", std::move(schema)}}}}; }

class Describer {
 public:
  Json Describe() {
    Json document = Json::parse(R"({
      "openapi": "3.1.0",
      "info": {"title": "wavegate", "version": ")" WAVEGATE_VERSION R"("},
      "security": [{"token": []}],
      "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    })");
    for (const Route& route : Routes()) {
      document["paths"][route.path][absl::AsciiStrToLower(route.verb)] = Operation(route);
    }
    document["components"]["schemas"] = std::move(schemas_);
    return document;
  }

 private:
  Json Operation(const Route& route) {
    const v1::Role role = route.method->options().GetExtension(v1::rule).role();
    Json operation = {{"operationId", route.method->name()},
                      {"description", "Needs the role " + v1::Role_Name(role) + "."},
                      {"parameters", UrlParameters(route)}};
    const Json file = Content("application/octet-stream", Typed("string", "binary"));
    if (route.verb == "POST") {
      operation["requestBody"]["content"] =
          route.TakesFile() ? file : Content("application/json", Reference(route.method->input_type()));
    }
    const char* type = route.method->server_streaming() ? "application/x-ndjson" : "application/json";
    operation["responses"]["200"] = {
        {"description", "Success."},
        {"content", route.GivesFile() ? file : Content(type, Reference(route.method->output_type()))}};
    operation["responses"]["default"] = {
        {"description", "Failure."},
        {"content", Content("application/json", Reference(v1::ErrorResponse::descriptor()))}};
    return operation;
  }

  Json UrlParameters(const Route& route) {
    const Descriptor* request = route.method->input_type();
    const std::vector<std::string> in_path = route.PathFields();
    Json parameters = Json::array();
    for (int i = 0; i < request->field_count(); ++i) {
      const FieldDescriptor* field = request->field(i);
      const bool required = std::ranges::count(in_path, field->name()) > 0;
      if (!required && route.verb == "POST") continue;
      Json parameter = {{"name", field->name()},
                        {"in", required ? "path" : "query"},
                        {"required", required},
                        {"schema", FieldSchema(field)}};
      if (field->is_map()) parameter["style"] = "deepObject";
      parameters.push_back(std::move(parameter));
    }
    return parameters;
  }

  Json Reference(const Descriptor* message) {
    if (message == google::protobuf::Timestamp::descriptor()) return Typed("string", "date-time");
    const std::string name(message->full_name().substr(message->file()->package().size() + 1));
    if (!schemas_.contains(name)) {
      schemas_[name] = Typed("object");  // First, in case the message contains itself.
      for (int i = 0; i < message->field_count(); ++i) {
        schemas_[name]["properties"][message->field(i)->json_name()] = FieldSchema(message->field(i));
      }
    }
    return {{"$ref", "#/components/schemas/" + name}};
  }

  Json FieldSchema(const FieldDescriptor* field) {
    if (field->is_map()) {
      return {{"type", "object"}, {"additionalProperties", ValueSchema(field->message_type()->map_value())}};
    }
    if (field->is_repeated()) return {{"type", "array"}, {"items", ValueSchema(field)}};
    return ValueSchema(field);
  }

  // As Protobuf's JSON mapping writes it.
  Json ValueSchema(const FieldDescriptor* field) {
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return Reference(field->message_type());
      case FieldDescriptor::CPPTYPE_ENUM: {
        Json schema = Typed("string");
        for (int i = 0; i < field->enum_type()->value_count(); ++i) {
          schema["enum"].push_back(field->enum_type()->value(i)->name());
        }
        return schema;
      }
      case FieldDescriptor::CPPTYPE_BOOL:
        return Typed("boolean");
      case FieldDescriptor::CPPTYPE_INT32:
      case FieldDescriptor::CPPTYPE_UINT32:
        return Typed("integer");
      case FieldDescriptor::CPPTYPE_INT64:
      case FieldDescriptor::CPPTYPE_UINT64:
        return Typed("string", std::string(field->cpp_type_name()).c_str());
      case FieldDescriptor::CPPTYPE_FLOAT:
      case FieldDescriptor::CPPTYPE_DOUBLE:  // "Infinity" and "NaN" are strings.
        return {{"type", Json::array({"number", "string"})}};
      case FieldDescriptor::CPPTYPE_STRING:
        break;
    }
    return Typed("string", field->type() == FieldDescriptor::TYPE_BYTES ? "byte" : nullptr);
  }

  Json schemas_ = Json::object();
};

}  // namespace

std::string DescribeApi() { return Describer().Describe().dump(2) + "\n"; }

}  // namespace wavegate::rest
