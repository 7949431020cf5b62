wavegate_library(
  PUBLIC wavegate_server_github_api wavegate_server_api_http
  PRIVATE wavegate_common_diff wavegate_common_report wavegate_server_github_wording absl::cleanup
          absl::time)
