find_package(prometheus-cpp CONFIG REQUIRED)
wavegate_library(
  PUBLIC wavegate_server_call wavegate_server_store
  PRIVATE wavegate_diff wavegate_report absl::cleanup prometheus-cpp::core)
