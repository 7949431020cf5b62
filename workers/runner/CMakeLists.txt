wavegate_library(
  PUBLIC wavegate_common_base wavegate_proto absl::statusor
  PRIVATE wavegate_proto_run wavegate_workers_protocol absl::cleanup absl::str_format absl::strings Threads::Threads)
