find_package(Boost REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
wavegate_library(
  PUBLIC wavegate_diff wavegate_report wavegate_workers_runner
  PRIVATE wavegate_workers_protocol absl::str_format absl::strings Boost::headers CLI11::CLI11 yaml-cpp)

add_executable(wavegate main.cc)
target_compile_definitions(wavegate PRIVATE WAVEGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(wavegate PRIVATE wavegate_options wavegate_cli CLI11::CLI11)
target_link_options(wavegate PRIVATE LINKER:--as-needed)

add_subdirectory(service)
