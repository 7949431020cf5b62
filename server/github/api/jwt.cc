#include "server/github/api/jwt.h"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <ctime>
#include <memory>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace wavegate::github {
namespace {

// GitHub allows ten minutes ahead, and its clock may be a minute off.
constexpr int kSecondsBehind = 60;
constexpr int kSecondsAhead = 480;

}  // namespace

absl::StatusOr<std::string> MakeJwt(const std::string& app_id, const std::string& key) {
  const std::unique_ptr<BIO, int (*)(BIO*)> pem(BIO_new_mem_buf(key.data(), static_cast<int>(key.size())),
                                                BIO_free);
  char no_passphrase[] = "";  // Otherwise OpenSSL would ask the terminal for one.
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> rsa(
      PEM_read_bio_PrivateKey(pem.get(), nullptr, nullptr, no_passphrase), EVP_PKEY_free);
  if (rsa == nullptr || EVP_PKEY_get_base_id(rsa.get()) != EVP_PKEY_RSA)
    return absl::InvalidArgumentError("the app's key must be the RSA private key that GitHub generated");

  const std::time_t now = std::time(nullptr);
  const std::string claims = absl::StrCat(R"({"iat":)", now - kSecondsBehind, R"(,"exp":)",
                                          now + kSecondsAhead, R"(,"iss":")", app_id, R"("})");
  const std::string text =
      absl::WebSafeBase64Escape(R"({"alg":"RS256","typ":"JWT"})") + "." + absl::WebSafeBase64Escape(claims);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  size_t size = EVP_PKEY_get_size(rsa.get());
  std::string signature(size, '\0');
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, rsa.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(text.data()), text.size()) != 1) {
    return absl::InternalError("OpenSSL cannot sign with the app's key");
  }
  return text + "." + absl::WebSafeBase64Escape(signature.substr(0, size));
}

}  // namespace wavegate::github
