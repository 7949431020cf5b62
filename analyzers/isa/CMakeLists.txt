wavegate_library(PUBLIC absl::statusor absl::inlined_vector PRIVATE absl::strings absl::str_format)
