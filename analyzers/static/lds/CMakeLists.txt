wavegate_library(PUBLIC wavegate_analyzers_static_cfg absl::flat_hash_map absl::flat_hash_set absl::function_ref
  PRIVATE wavegate_analyzers_emulator_ops absl::hash absl::strings)
