wavegate_library(PUBLIC wavegate_analyzers_verify_finding absl::inlined_vector PRIVATE absl::flat_hash_map)
