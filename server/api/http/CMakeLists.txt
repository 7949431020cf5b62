find_package(Boost CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
wavegate_library(PUBLIC wavegate_common_base PRIVATE absl::cleanup Boost::headers OpenSSL::SSL)
