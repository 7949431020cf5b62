find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED)
wavegate_library(
  PUBLIC wavegate_common_base wavegate_proto_bot absl::function_ref
  PRIVATE wavegate_common_formats absl::cleanup LibArchive::LibArchive OpenSSL::Crypto)
