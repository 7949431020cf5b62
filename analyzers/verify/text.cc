#include "analyzers/verify/text.h"

// OpenSSL 3's EVP interface reads a configuration file, which the sandbox forbids.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <array>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"

namespace wavegate::verify {

std::string EngineVersion() { return "wavegate " WAVEGATE_VERSION ", LLVM " LLVM_VERSION_STRING; }

std::string Sha256(std::string_view bytes) {
  return Sha256(std::array{std::span(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size())});
}

std::string Sha256(std::span<const std::span<const uint8_t>> parts) {
  SHA256_CTX context;
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Init(&context);
  for (const std::span<const uint8_t> part : parts) SHA256_Update(&context, part.data(), part.size());
  SHA256_Final(digest.data(), &context);
  return llvm::toHex(digest, /*LowerCase=*/true);
}

}  // namespace wavegate::verify
