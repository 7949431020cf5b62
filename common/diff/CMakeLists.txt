wavegate_library(PUBLIC wavegate_proto PRIVATE wavegate_common_base wavegate_common_report absl::flat_hash_map absl::strings)
