find_package(CLI11 CONFIG REQUIRED)
wavegate_library(
  PUBLIC wavegate_common_diff wavegate_common_formats wavegate_common_inputs wavegate_common_report wavegate_workers_runner
  PRIVATE wavegate_analyzers_isa absl::str_format absl::strings CLI11::CLI11)

function(wavegate_command_line name)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/cli/main.cc)
  target_compile_definitions(${name} PRIVATE WAVEGATE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name} PRIVATE wavegate_options wavegate_cli CLI11::CLI11)
  target_link_options(${name} PRIVATE LINKER:--as-needed)
endfunction()

wavegate_command_line(wavegate)

add_subdirectory(service)
