#include "server/api/grpc/reflection.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "wavegate/v1/grpc_reflection.pb.h"

namespace wavegate::grpc_server {
namespace {

using google::protobuf::DescriptorPool;
using google::protobuf::FileDescriptor;

constexpr char kHealthService[] = "grpc.health.v1.Health";

// The file comes first, and then everything that it imports.
void AddFile(const FileDescriptor* wanted, reflection::Answer::Files& answer) {
  std::vector<const FileDescriptor*> files = {wanted};
  for (size_t done = 0; done < files.size(); ++done) {
    const FileDescriptor* file = files[done];
    google::protobuf::FileDescriptorProto description;
    file->CopyTo(&description);
    answer.add_descriptors(description.SerializeAsString());
    for (int i = 0; i < file->dependency_count(); ++i) {
      if (std::ranges::count(files, file->dependency(i)) == 0) files.push_back(file->dependency(i));
    }
  }
}

reflection::Answer AnswerTo(const reflection::Question& question, const server::Dispatcher& dispatcher) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  reflection::Answer answer;
  *answer.mutable_question() = question;
  if (question.has_services()) {
    auto services = dispatcher.services();
    if (const auto* health = pool.FindServiceByName(kHealthService)) services.push_back(health);
    for (const auto* service : services)
      answer.mutable_services()->add_services()->set_name(absl::StrCat(service->full_name()));
  } else if (const FileDescriptor* file = question.has_symbol()
                                              ? pool.FindFileContainingSymbol(question.symbol())
                                              : pool.FindFileByName(question.file_name())) {
    AddFile(file, *answer.mutable_files());
  } else {
    answer.mutable_failure()->set_code(static_cast<int>(absl::StatusCode::kNotFound));
    answer.mutable_failure()->set_message("the server has no such file or symbol");
  }
  return answer;
}

}  // namespace

bool IsReflection(const std::string& path) {
  return path == "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo" ||
         path == "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
}

absl::Status Reflect(const server::Dispatcher& dispatcher, server::Call& call) {
  for (reflection::Question question;;) {
    WAVEGATE_ASSIGN_OR_RETURN(const bool asked, call.Read(question));
    if (!asked) return absl::OkStatus();
    WAVEGATE_RETURN_IF_ERROR(call.Write(AnswerTo(question, dispatcher)));
  }
}

}  // namespace wavegate::grpc_server
