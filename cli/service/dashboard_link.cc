#include "cli/service/dashboard_link.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "server/daemon/data_directory.h"
#include "wavegate/v1/dashboard.pb.h"

namespace wavegate::cli {
namespace {

// `endpoint` is a socket if the local server uses TLS.
absl::StatusOr<std::string> LocalUrl(const Remote& remote, const client::Endpoint& endpoint) {
  if (!remote.server.empty())
    return absl::InvalidArgumentError("with --server, give --url too: the server's address in a browser");
  WAVEGATE_ASSIGN_OR_RETURN(const auto data, server::DataDirectory::Locate(remote.data));
  WAVEGATE_ASSIGN_OR_RETURN(const std::string address,
                            server::ReadWord(data.path() / server::kHttpAddressFile));
  return (endpoint.address.starts_with("unix-abstract:") ? "https://" : "http://") + address;
}

}  // namespace

absl::StatusOr<std::string> MakeDashboardLink(const Remote& remote, std::string url,
                                              const std::string& job_id) {
  WAVEGATE_ASSIGN_OR_RETURN(const client::Endpoint endpoint, Resolve(remote));
  if (url.empty()) {
    WAVEGATE_ASSIGN_OR_RETURN(url, LocalUrl(remote, endpoint));
  }
  client::Connection server(endpoint);
  std::string page;
  if (!job_id.empty()) {
    v1::GetJobRequest request;
    request.set_job_id(job_id);
    WAVEGATE_ASSIGN_OR_RETURN(const v1::Job job, server.Ask<v1::Job>(request));
    page = "jobs/" + job.id();
  }
  WAVEGATE_ASSIGN_OR_RETURN(const auto code, server.Ask<v1::SignInCode>(v1::CreateSignInCodeRequest()));
  return absl::StrCat(absl::StripSuffix(url, "/"), "/", page, "#sign-in=", code.code());
}

}  // namespace wavegate::cli
