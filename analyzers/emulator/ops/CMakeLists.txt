wavegate_library(PUBLIC wavegate_analyzers_emulator_core PRIVATE absl::flat_hash_map absl::hash absl::strings)
