add_custom_command(OUTPUT program_kernel.co DEPENDS program_kernel.cl
  COMMAND clang-22 -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 -g
    ${CMAKE_CURRENT_SOURCE_DIR}/program_kernel.cl -o program_kernel.co)
add_library(fuzz_targets OBJECT file_targets.cc program_targets.cc replay_targets.cc text_targets.cc program_kernel.co)
target_link_libraries(fuzz_targets PUBLIC
  wavegate_options wavegate_analyzers_launch_file wavegate_analyzers_launch_tensile wavegate_analyzers_verify wavegate_analyzers_static_waits
  wavegate_common_formats wavegate_workers_device)
target_compile_definitions(fuzz_targets PRIVATE PROGRAM_KERNEL="${CMAKE_CURRENT_BINARY_DIR}/program_kernel.co")
if(WAVEGATE_SERVICE)
  target_sources(fuzz_targets PRIVATE github_targets.cc)
  target_link_libraries(fuzz_targets PUBLIC wavegate_server_github_parse)
endif()

add_executable(fuzz_test regressions_test.cc)
target_compile_definitions(fuzz_test PRIVATE REGRESSIONS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/regressions")
target_link_libraries(fuzz_test PRIVATE fuzz_targets GTest::gtest_main)
set_target_properties(fuzz_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
add_test(NAME fuzz COMMAND fuzz_test)

# Compiled in every build, so that the linter sees it.
add_library(fuzz_entry OBJECT fuzzer.cc)
target_link_libraries(fuzz_entry PRIVATE wavegate_options)
if(WAVEGATE_SANITIZER STREQUAL address)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry fuzz_targets -fsanitize=fuzzer)
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
endif()
