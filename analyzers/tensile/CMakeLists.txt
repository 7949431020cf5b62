wavegate_library(PUBLIC wavegate_analyzers_launch PRIVATE absl::str_format absl::strings wavegate_llvm)
