// What the bot takes from GitHub.
#include <cstdlib>
#include <set>

#include "server/github/parse/archive.h"
#include "server/github/parse/config.h"
#include "server/github/parse/webhook.h"
#include "targets.h"

namespace wavegate::fuzz {
namespace {

// The event's name on a line, then its payload. The name "config" stands for a .wavegate.yaml.
void Webhooks(std::string_view bytes) {
  const size_t end = bytes.find('\n');
  if (end == std::string_view::npos) return;
  const std::string event(bytes.substr(0, end));
  const std::string body(bytes.substr(end + 1));
  if (event != "config") {
    const absl::StatusOr<bot::Event> parsed = github::ParseWebhook(event, body);
    if (parsed.ok()) github::ParseCommand(body).IgnoreError();
  } else if (const absl::StatusOr<bot::Config> config = github::ParseConfig(body); config.ok()) {
    github::SelectionFor(*config, "kernels/gemm.s");
  }
}

constexpr github::ArchiveLimits kLimits{.entries = 100, .file_bytes = 1 << 16, .unpacked_bytes = 1 << 18};

// Aborts if the reader breaks a promise.
class CheckingSink final : public github::ArchiveSink {
 public:
  absl::Status Open(const std::string& path) override {
    const std::string framed = "/" + path + "/";
    if (framed.starts_with("//") || framed.find("/../") != std::string::npos || !paths_.insert(path).second)
      std::abort();
    return absl::OkStatus();
  }
  absl::Status Append(std::string_view bytes) override {
    bytes_ += bytes.size();
    if (bytes_ > kLimits.unpacked_bytes) std::abort();
    return absl::OkStatus();
  }
  absl::Status Close() override { return absl::OkStatus(); }

 private:
  std::set<std::string> paths_;
  uint64_t bytes_ = 0;
};

void Archives(std::string_view bytes) {
  CheckingSink sink;
  github::ReadZip(bytes, kLimits, sink).IgnoreError();
}

const Registration kWebhooks("webhooks", Webhooks);
const Registration kArchives("archives", Archives);

}  // namespace
}  // namespace wavegate::fuzz
