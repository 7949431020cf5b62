// Sends a file as the stream of a call.
#pragma once

#include <string_view>

#include "common/base/status_macros.h"
#include "server/api/call/call.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::service {

class Download {
 public:
  Download(server::Call& call, const char* content_type) : call_(call) {
    chunk_.set_content_type(content_type);
  }

  // Sends at least one chunk, so that an empty download has a type too.
  absl::Status Send(std::string_view bytes) {
    do {
      chunk_.set_data(std::string(bytes.substr(0, kChunkBytes)));
      bytes.remove_prefix(chunk_.data().size());
      WAVEGATE_RETURN_IF_ERROR(call_.Write(chunk_));
      chunk_.clear_content_type();
    } while (!bytes.empty());
    return absl::OkStatus();
  }

  absl::Status Finish() { return chunk_.content_type().empty() ? absl::OkStatus() : Send(""); }

 private:
  static constexpr size_t kChunkBytes = 1 << 20;

  server::Call& call_;
  v1::Chunk chunk_;
};

}  // namespace wavegate::service
