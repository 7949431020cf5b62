find_package(Boost CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
wavegate_library(PUBLIC wavegate_common_kinds wavegate_proto absl::statusor absl::strings PRIVATE absl::time Boost::headers OpenSSL::Crypto)
