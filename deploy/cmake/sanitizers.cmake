set(WAVEGATE_SANITIZER "" CACHE STRING "address (with undefined behaviour, and coverage for the fuzzer) or thread")

if(WAVEGATE_SANITIZER STREQUAL address)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
elseif(WAVEGATE_SANITIZER STREQUAL thread)
  # With this macro, Protobuf's headers give a map more members than its library was built with.
  add_compile_options(-fsanitize=thread -U__SANITIZE_THREAD__)
  add_link_options(-fsanitize=thread)
  add_library(wavegate_sanitizer_options OBJECT deploy/cmake/sanitizer_options.c)
  link_libraries($<TARGET_OBJECTS:wavegate_sanitizer_options>)
elseif(WAVEGATE_SANITIZER)
  message(FATAL_ERROR "WAVEGATE_SANITIZER is '${WAVEGATE_SANITIZER}', and must be address or thread")
endif()
