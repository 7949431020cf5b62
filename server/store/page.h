// The paging that every list shares. A token is the key of the last row that was returned.
//
//   WAVEGATE_ASSIGN_OR_RETURN(Page page, Page::Start(request, -1));
//   for (const Row& row : Query("... WHERE key > $1 ORDER BY key LIMIT $2", {page.last_key(),
//   page.rows_wanted()})) {
//     if (!page.Take(key, bytes)) break;
//     ...
//   }
//   response.set_next_page_token(page.next_token());
#pragma once

#include <algorithm>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"

namespace wavegate::store {

class Page {
 public:
  // `first_key` is the last key of a request that has no token.
  template <typename Request>
  static absl::StatusOr<Page> Start(const Request& request, int64_t first_key) {
    Page page;
    page.rows_left_ = request.page_size() == 0 ? kDefaultRows : std::min(request.page_size(), kMostRows);
    page.last_key_ = first_key;
    std::string text;
    if (request.page_token().empty() || (absl::WebSafeBase64Unescape(request.page_token(), &text) &&
                                         absl::SimpleAtoi(text, &page.last_key_))) {
      return page;
    }
    return absl::InvalidArgumentError("page_token must be the next_page_token of an earlier page");
  }

  int64_t last_key() const { return last_key_; }
  // One more than fit, which tells whether there is a next page.
  int64_t rows_wanted() const { return rows_left_ + 1; }

  // Returns whether the row fits. The first always does.
  bool Take(int64_t key, int64_t bytes) {
    full_ = rows_left_ == 0 || (bytes_ > 0 && bytes_ + bytes > kMostBytes);
    if (full_) return false;
    --rows_left_;
    bytes_ += bytes;
    last_key_ = key;
    return true;
  }

  std::string next_token() const { return full_ ? absl::WebSafeBase64Escape(std::to_string(last_key_)) : ""; }

 private:
  static constexpr uint32_t kDefaultRows = 50;
  static constexpr uint32_t kMostRows = 1000;
  // Half of what a gRPC client accepts by default.
  static constexpr int64_t kMostBytes = 2 << 20;

  int64_t rows_left_ = 0;
  int64_t bytes_ = 0;
  int64_t last_key_ = 0;
  bool full_ = false;
};

}  // namespace wavegate::store
