wavegate_library(PUBLIC wavegate_analyzers_emulator_device wavegate_analyzers_verify_finding
  PRIVATE wavegate_analyzers_emulator_ops absl::flat_hash_map absl::flat_hash_set absl::hash absl::strings)
