// Between GitHub's JSON and the messages of github_json.proto.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "wavegate/v1/github_json.pb.h"

namespace wavegate::github {

// Passes over the fields that `message` lacks. A bare array is read into its field `items`.
absl::Status ReadJson(std::string_view text, google::protobuf::Message& message);

// Leaves out the fields that are empty.
std::string WriteJson(const google::protobuf::Message& message);

// These make text safe to put into a path of the API.
bool IsRepositoryName(std::string_view text);
bool IsSha(std::string_view text);

}  // namespace wavegate::github
