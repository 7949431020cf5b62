find_package(Boost CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
wavegate_library(
  PUBLIC wavegate_proto absl::function_ref absl::statusor yaml-cpp
  PRIVATE wavegate_common_base absl::str_format absl::strings Boost::headers)
