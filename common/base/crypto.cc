#include "common/base/crypto.h"

// OpenSSL 3's EVP interface reads a configuration file, which the sandbox forbids.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>
#include <cstdlib>
#include <fstream>

#include "absl/strings/escaping.h"

namespace wavegate {
namespace {

using Bits256 = std::array<unsigned char, 32>;

// These calls fail only if OpenSSL itself is broken, and no made-up digest or secret may stand in.
void Require(int result) {
  if (result == 1) return;
  ERR_print_errors_fp(stderr);
  std::abort();
}

std::string ToHex(const Bits256& bits) {
  return absl::BytesToHexString(std::string(bits.begin(), bits.end()));
}

}  // namespace

Sha256::Sha256() : context_(std::make_unique<SHA256_CTX>()) { Require(SHA256_Init(context_.get())); }

Sha256::Sha256(Sha256&& other) noexcept = default;
Sha256& Sha256::operator=(Sha256&& other) noexcept = default;
Sha256::~Sha256() = default;

std::string Sha256::Of(std::string_view bytes) {
  Sha256 hash;
  hash.Update(bytes);
  return hash.Finish();
}

std::string Sha256::OfParts(std::span<const std::span<const uint8_t>> parts) {
  Sha256 hash;
  for (const std::span<const uint8_t> part : parts)
    hash.Update({reinterpret_cast<const char*>(part.data()), part.size()});
  return hash.Finish();
}

absl::StatusOr<std::string> Sha256::OfFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  Sha256 hash;
  for (std::string piece(1 << 16, '\0'); file;) {
    hash.Update(std::string_view(piece).substr(0, file.read(piece.data(), std::ssize(piece)).gcount()));
  }
  if (!file.eof()) return absl::ErrnoToStatus(errno, "cannot read " + path);
  return hash.Finish();
}

void Sha256::Update(std::string_view bytes) {
  Require(SHA256_Update(context_.get(), bytes.data(), bytes.size()));
}

std::string Sha256::Finish() {
  Bits256 digest;
  Require(SHA256_Final(digest.data(), context_.get()));
  return ToHex(digest);
}

std::string RandomHex() {
  Bits256 bits;
  Require(RAND_bytes(bits.data(), bits.size()));
  return ToHex(bits);
}

std::string WithoutTokens(std::string text) {
  constexpr size_t kFewestDigits = 32;
  for (size_t at = text.find("wg_"); at != std::string::npos; at = text.find("wg_", at + 1)) {
    const size_t digits =
        std::min(text.find_first_not_of("0123456789abcdef", at + 3), text.size()) - (at + 3);
    if (digits >= kFewestDigits) text.replace(at + 3, digits, "***");
  }
  return text;
}

}  // namespace wavegate
