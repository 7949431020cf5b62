find_package(nlohmann_json CONFIG REQUIRED)
wavegate_library(
  PUBLIC wavegate_server_api_http wavegate_server_service
  PRIVATE wavegate_proto_service wavegate_common_report nlohmann_json::nlohmann_json)
set_source_files_properties(openapi.cc PROPERTIES COMPILE_DEFINITIONS WAVEGATE_VERSION="${PROJECT_VERSION}")
