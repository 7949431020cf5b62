wavegate_library(
  PUBLIC wavegate_common_report wavegate_server_store
  PRIVATE wavegate_common_diff wavegate_proto_ledger absl::time)
