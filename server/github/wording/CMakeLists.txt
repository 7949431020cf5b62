wavegate_library(
  PUBLIC wavegate_common_formats wavegate_proto_bot
  PRIVATE wavegate_common_base wavegate_common_report wavegate_server_github_parse
          absl::str_format)
