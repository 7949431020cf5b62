wavegate_library(PUBLIC wavegate_analyzers_cfg wavegate_analyzers_object wavegate_proto
  PRIVATE wavegate_analyzers_waits absl::flat_hash_map absl::flat_hash_set absl::strings)
