// Digests and secrets, in lower-case hexadecimal.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

struct evp_md_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's own name.

namespace wavegate {

class Sha256 {
 public:
  Sha256();

  static std::string Of(std::string_view bytes);
  static absl::StatusOr<std::string> OfFile(const std::string& path);

  void Update(std::string_view bytes);
  // Call once, last.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// 256 bits that nobody can guess.
std::string RandomHex();

// An access token, with a prefix by which scanners for leaked secrets can know it.
inline std::string NewToken() { return "wg_" + RandomHex(); }

}  // namespace wavegate
