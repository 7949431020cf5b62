find_package(Boost CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
wavegate_library(PUBLIC wavegate_proto absl::statusor absl::strings PRIVATE absl::time Boost::headers OpenSSL::Crypto)
