#include "server/github/api/transport.h"

#include <curl/curl.h>

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace wavegate::github {
namespace {

// The largest answer is a tree, which GitHub cuts at 7 MB.
constexpr size_t kMostBodyBytes = 64 << 20;
constexpr long kLeastBytesPerSecond = 1000;

struct Transfer {
  CURL* curl;
  const HttpRequest& request;
  const std::stop_token& stop;
  HttpResponse response;
  absl::Status failure;
};

size_t TakeHeader(char* data, size_t /*one*/, size_t size, void* context) {
  const absl::string_view line(data, size);
  if (const size_t colon = line.find(':'); colon != absl::string_view::npos) {
    static_cast<Transfer*>(context)->response.headers[absl::AsciiStrToLower(line.substr(0, colon))] =
        std::string(absl::StripAsciiWhitespace(line.substr(colon + 1)));
  }
  return size;
}

size_t TakeBody(char* data, size_t /*one*/, size_t size, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  long status = 0;
  curl_easy_getinfo(transfer.curl, CURLINFO_RESPONSE_CODE, &status);
  if (transfer.request.sink && status == 200) {
    transfer.failure = transfer.request.sink({data, size});
  } else if (transfer.response.body.append(data, size).size() > kMostBodyBytes) {
    transfer.failure =
        absl::OutOfRangeError(absl::StrCat("the answer has more than ", kMostBodyBytes, " bytes"));
  }
  return transfer.failure.ok() ? size : 0;
}

int ShouldStop(void* context, curl_off_t /*down*/, curl_off_t /*got*/, curl_off_t /*up*/,
               curl_off_t /*sent*/) {
  return static_cast<Transfer*>(context)->stop.stop_requested() ? 1 : 0;
}

// Kept for its connections.
CURL* FreshHandle() {
  [[maybe_unused]] static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  thread_local const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  curl_easy_reset(handle.get());
  return handle.get();
}

void Configure(Transfer& transfer, curl_slist* headers) {
  CURL* curl = transfer.curl;
  const HttpRequest& request = transfer.request;
  const long seconds = request.timeout.count();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "wavegate/" WAVEGATE_VERSION);
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, seconds);
  curl_easy_setopt(curl, request.sink ? CURLOPT_LOW_SPEED_TIME : CURLOPT_TIMEOUT, seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, kLeastBytesPerSecond);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, TakeHeader);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, TakeBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, ShouldStop);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  if (request.method == "GET") return;
  // libcurl sends a request again, unasked, if a connection that it had kept closes without an answer.
  curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
}

std::string Part(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, CURLU_DEFAULT_PORT) != CURLUE_OK) return "";
  return std::unique_ptr<char, void (*)(void*)>(text, curl_free).get();
}

}  // namespace

absl::StatusOr<HttpResponse> Exchange(const HttpRequest& request, const std::stop_token& stop) {
  Transfer transfer = {FreshHandle(), request, stop};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers)
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
  Configure(transfer, headers.get());
  const CURLcode outcome = curl_easy_perform(transfer.curl);
  if (!transfer.failure.ok()) return transfer.failure;
  if (outcome == CURLE_ABORTED_BY_CALLBACK) return absl::CancelledError("the server is stopping");
  // Not the URL, which may be a signed one.
  if (outcome != CURLE_OK)
    return absl::UnavailableError(absl::StrCat(OriginOf(request.url), ": ", curl_easy_strerror(outcome)));
  long status = 0;
  const char* location = nullptr;
  curl_easy_getinfo(transfer.curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(transfer.curl, CURLINFO_REDIRECT_URL, &location);
  transfer.response.status = status;
  if (location != nullptr) transfer.response.location = location;
  return std::move(transfer.response);
}

std::string OriginOf(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_DISALLOW_USER) != CURLUE_OK) return "";
  const std::string scheme = Part(parsed.get(), CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return "";
  return absl::StrCat(scheme, "://", absl::AsciiStrToLower(Part(parsed.get(), CURLUPART_HOST)), ":",
                      Part(parsed.get(), CURLUPART_PORT));
}

std::string UrlEncode(std::string_view text) {
  if (text.empty()) return "";
  return std::unique_ptr<char, void (*)(void*)>(
             curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free)
      .get();
}

}  // namespace wavegate::github
