wavegate_library(PUBLIC wavegate_analyzers_isa wavegate_analyzers_verify_finding
  PRIVATE absl::cleanup absl::str_format absl::strings)
# A lane loop that calls the maths library cannot vectorise, and need not.
target_compile_options(wavegate_analyzers_emulator_core PUBLIC -Wno-pass-failed)
