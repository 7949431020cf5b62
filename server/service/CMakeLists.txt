find_package(prometheus-cpp CONFIG REQUIRED)
find_package(LibArchive REQUIRED)
wavegate_library(
  PUBLIC wavegate_server_call wavegate_server_store
  PRIVATE wavegate_diff wavegate_formats wavegate_report wavegate_server_github_bot
    absl::cleanup LibArchive::LibArchive prometheus-cpp::core)
