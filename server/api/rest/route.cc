#include "server/api/rest/route.h"

#include "absl/strings/str_split.h"
#include "server/service/service.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::rest {
namespace {

std::vector<std::string> Segments(const std::string& path) {
  return absl::StrSplit(path, '/', absl::SkipEmpty());
}

// Empty for a fixed segment.
std::string FieldOf(const std::string& segment) {
  return segment.starts_with('{') ? segment.substr(1, segment.size() - 2) : "";
}

std::vector<Route> ReadRoutes() {
  std::vector<Route> routes;
  for (const auto* service : service::Services()) {
    for (int i = 0; i < service->method_count(); ++i) {
      const std::pair<std::string, std::string> route =
          absl::StrSplit(service->method(i)->options().GetExtension(v1::rule).route(), ' ');
      if (!route.first.empty()) routes.push_back({service->method(i), route.first, route.second});
    }
  }
  return routes;
}

}  // namespace

std::optional<Parameters> Route::Match(const Target& target) const {
  const std::vector<std::string> expected = Segments(path);
  if (expected.size() != target.segments.size()) return std::nullopt;
  Parameters parameters = target.query;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (const std::string field = FieldOf(expected[i]); !field.empty()) {
      parameters.emplace_back(field, target.segments[i]);
    } else if (expected[i] != target.segments[i]) {
      return std::nullopt;
    }
  }
  return parameters;
}

std::vector<std::string> Route::PathFields() const {
  std::vector<std::string> fields;
  for (const std::string& segment : Segments(path)) {
    if (const std::string field = FieldOf(segment); !field.empty()) fields.push_back(field);
  }
  return fields;
}

bool Route::TakesFile() const { return method->input_type() == v1::UploadBlobRequest::descriptor(); }
bool Route::GivesFile() const { return method->output_type() == v1::Chunk::descriptor(); }

const std::vector<Route>& Routes() {
  static const std::vector<Route> routes = ReadRoutes();
  return routes;
}

}  // namespace wavegate::rest
