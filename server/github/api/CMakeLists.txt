find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
wavegate_library(
  PUBLIC wavegate_server_github_parse wavegate_server_github_tables
  PRIVATE absl::cord absl::time CURL::libcurl OpenSSL::Crypto)
set_source_files_properties(transport.cc PROPERTIES COMPILE_DEFINITIONS WAVEGATE_VERSION="${PROJECT_VERSION}")
