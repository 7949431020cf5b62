#include "server/history/origin.h"

#include "absl/strings/numbers.h"
#include "absl/time/time.h"
#include "server/store/json_row.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::store {
namespace {

// The start of the year 9999.
constexpr int64_t kLastSecond = 253'370'764'800;

std::string Label(const LabelMap& labels, const std::string& key) {
  const auto found = labels.find(key);
  return found == labels.end() ? "" : found->second;
}

// Takes what git prints for %ct, %cI and %ci.
std::optional<int64_t> ParseMicros(const std::string& text) {
  absl::Time time;
  for (const char* format : {"%s", "%Y-%m-%dT%H:%M:%E*S%Ez", "%Y-%m-%d %H:%M:%E*S %Ez"}) {
    if (absl::ParseTime(format, text, &time, nullptr) && time >= absl::UnixEpoch() &&
        time < absl::FromUnixSeconds(kLastSecond)) {
      return absl::ToUnixMicros(time);
    }
  }
  return std::nullopt;
}

}  // namespace

Origin::Origin(const LabelMap& labels)
    : repository(Label(labels, "repository")),
      repository_url(Label(labels, "repository_url")),
      branch(Label(labels, "branch")),
      commit(Label(labels, "commit")),
      author(Label(labels, "author")),
      open_pull_request(Label(labels, "pull_request")),
      merged_pull_request(Label(labels, "merged_pull_request")),
      whole_tree(Label(labels, "whole_tree")),
      root(Label(labels, "root")),
      unix_micros(ParseMicros(Label(labels, "commit_time"))) {
  if (int64_t number = 0; absl::SimpleAtoi(Label(labels, "commit_order"), &number)) order = number;
  if (whole_tree == "false") whole_tree.clear();
}

Origin ReadOrigin(const Row& row) { return Origin(FromJson<v1::Job>(row).value_or(v1::Job()).labels()); }

absl::Status CheckOrigin(const LabelMap& labels) {
  const Origin origin(labels);
  if (!origin.unix_micros && !Label(labels, "commit_time").empty()) {
    return absl::InvalidArgumentError(
        "the label commit_time must be Unix seconds or a time with its zone, such as 2026-01-31T09:30:00Z");
  }
  if (!origin.order && !Label(labels, "commit_order").empty()) {
    return absl::InvalidArgumentError("the label commit_order must be a whole number");
  }
  return absl::OkStatus();
}

}  // namespace wavegate::store
