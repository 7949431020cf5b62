#include "server/store/kernel_id.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/crypto.h"

namespace wavegate::store {
namespace {

constexpr std::string_view kForm = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

}  // namespace

std::string KernelId(const v1::KernelReport& kernel) {
  const std::string digits = Sha256::Of(absl::StrCat(kernel.arch(), " ", kernel.name()));
  std::string id;
  size_t next = 0;
  for (const char c : kForm) id += c == '-' ? c : digits[next++];
  return id;
}

absl::Status CheckKernelId(const std::string& id) {
  const auto fits = [](char c, char form) { return form == '-' ? c == '-' : absl::ascii_isxdigit(c); };
  if (id.empty() || std::ranges::equal(id, kForm, fits)) return absl::OkStatus();
  return absl::InvalidArgumentError("'" + id + "' is not a kernel's id; search for the kernel by name");
}

}  // namespace wavegate::store
