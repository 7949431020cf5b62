#include "server/service/bundle.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace wavegate::service {
namespace {

constexpr int kBlockBytes = 256 << 10;

std::string PlainPath(const std::string& name) {
  std::vector<std::string> parts = absl::StrSplit(name, '/', absl::SkipEmpty());
  std::erase_if(parts, [](const std::string& part) { return part == "." || part == ".."; });
  return MadePlain(absl::StrJoin(parts, "/"), "/._+-");
}

}  // namespace

Bundle::Bundle(std::function<absl::Status(std::string_view)> send)
    : send_(std::move(send)), archive_(archive_write_new()) {
  const auto write = [](archive* /*archive*/, void* self, const void* bytes, size_t size) -> la_ssize_t {
    Bundle& bundle = *static_cast<Bundle*>(self);
    if (bundle.status_.ok()) bundle.status_ = bundle.send_({static_cast<const char*>(bytes), size});
    return static_cast<la_ssize_t>(size);
  };
  archive_write_set_format_zip(archive_);
  archive_write_set_bytes_per_block(archive_, kBlockBytes);
  archive_write_set_bytes_in_last_block(archive_, 1);
  archive_write_open(archive_, this, nullptr, write, nullptr);
}

Bundle::~Bundle() {
  status_ = absl::CancelledError();
  archive_write_free(archive_);
}

absl::Status Bundle::Start(const std::string& name, uint64_t size) {
  EndFile();
  name_ = PlainPath(name);
  if (!names_.insert(name_).second) absl::StrAppend(&name_, "~", sums_.size());
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_pathname(entry.get(), name_.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
  return Check(archive_write_header(archive_, entry.get()) == ARCHIVE_OK);
}

absl::Status Bundle::Append(std::string_view bytes) {
  hash_.Update(bytes);
  return Check(archive_write_data(archive_, bytes.data(), bytes.size()) >= 0);
}

absl::Status Bundle::Finish() {
  EndFile();
  const std::string sums = sums_;
  WAVEGATE_RETURN_IF_ERROR(Start("SHA256SUMS", sums.size()));
  WAVEGATE_RETURN_IF_ERROR(Append(sums));
  return Check(archive_write_close(archive_) == ARCHIVE_OK);
}

void Bundle::EndFile() {
  if (name_.empty()) return;
  absl::StrAppend(&sums_, std::exchange(hash_, {}).Finish(), "  ", std::exchange(name_, ""), "\n");
}

absl::Status Bundle::Check(bool succeeded) {
  if (!succeeded)
    status_.Update(absl::InternalError(absl::NullSafeStringView(archive_error_string(archive_))));
  return status_;
}

}  // namespace wavegate::service
