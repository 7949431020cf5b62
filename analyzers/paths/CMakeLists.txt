wavegate_library(PUBLIC wavegate_analyzers_cfg absl::flat_hash_map)
