wavegate_library(PUBLIC wavegate_proto PRIVATE absl::flat_hash_map absl::strings)
