wavegate_library(PUBLIC wavegate_analyzers_isa wavegate_analyzers_finding
  PRIVATE wavegate_analyzers_numeric absl::flat_hash_map absl::hash absl::strings)
# A lane loop that calls the maths library cannot vectorise, and need not.
target_compile_options(wavegate_analyzers_emulator PUBLIC -Wno-pass-failed)
# Left to itself, the compiler uses half of each AVX-512 register.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(wavegate_analyzers_emulator PRIVATE -mprefer-vector-width=512)
endif()
