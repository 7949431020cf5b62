wavegate_library(PUBLIC wavegate_proto absl::status)
