wavegate_library(PUBLIC wavegate_analyzers_emulator_core absl::function_ref PRIVATE absl::strings)
