find_package(nlohmann_json CONFIG REQUIRED)
wavegate_library(PUBLIC wavegate_proto PRIVATE wavegate_common_base absl::str_format absl::strings nlohmann_json::nlohmann_json)
