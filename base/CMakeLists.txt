find_package(OpenSSL REQUIRED)
wavegate_library(PUBLIC absl::statusor absl::strings PRIVATE absl::time OpenSSL::Crypto)
