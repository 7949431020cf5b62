wavegate_library(PUBLIC wavegate_analyzers_emulator_core wavegate_analyzers_input_object absl::statusor
  PRIVATE absl::str_format absl::strings)
