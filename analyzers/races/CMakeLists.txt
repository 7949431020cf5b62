wavegate_library(PUBLIC wavegate_analyzers_emulator wavegate_analyzers_finding
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::strings)
