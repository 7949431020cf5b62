// The path and query of a request, and how a query fills in a request message.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace google::protobuf {
class Message;
}

namespace wavegate::rest {

using Parameters = std::vector<std::pair<std::string, std::string>>;

// Percent-decoded.
struct Target {
  std::vector<std::string> segments;
  Parameters query;
};

absl::StatusOr<Target> ParseTarget(const std::string& text);

// Sets the fields that the parameters name, as in the .proto or as in JSON: "page_size" or "pageSize". An
// entry of a map is "labels.KEY". A name or a value that does not fit is InvalidArgument.
absl::Status SetFields(const Parameters& parameters, google::protobuf::Message& message);

}  // namespace wavegate::rest
