find_package(Boost REQUIRED)
wavegate_library(PUBLIC wavegate_proto absl::status PRIVATE Boost::headers)
