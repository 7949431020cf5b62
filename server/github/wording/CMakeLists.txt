wavegate_library(
  PUBLIC wavegate_formats wavegate_proto_bot
  PRIVATE wavegate_base wavegate_report wavegate_server_github_parse
          absl::str_format)
