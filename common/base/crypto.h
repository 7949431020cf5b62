// Digests and secrets, in lower-case hexadecimal.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

struct SHA256state_st;  // NOLINT(readability-identifier-naming): OpenSSL's own name.

namespace wavegate {

class Sha256 {
 public:
  Sha256();
  Sha256(Sha256&& other) noexcept;
  Sha256& operator=(Sha256&& other) noexcept;
  ~Sha256();

  static std::string Of(std::string_view bytes);
  static std::string OfParts(std::span<const std::span<const uint8_t>> parts);
  static absl::StatusOr<std::string> OfFile(const std::string& path);

  void Update(std::string_view bytes);
  // Call once, last.
  std::string Finish();

 private:
  std::unique_ptr<SHA256state_st> context_;
};

// 256 bits that nobody can guess.
std::string RandomHex();

// With stars for the digits of every NewToken, for a message that may quote one.
std::string WithoutTokens(std::string text);

// An access token, with a prefix by which scanners for leaked secrets can know it.
inline std::string NewToken() { return "wg_" + RandomHex(); }

}  // namespace wavegate
