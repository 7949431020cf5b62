wavegate_library(
  PUBLIC wavegate_server_github_api wavegate_server_http
  PRIVATE wavegate_diff wavegate_report wavegate_server_github_wording absl::cleanup
          absl::time)
