wavegate_library(PUBLIC wavegate_analyzers_launch_reference PRIVATE absl::str_format absl::strings wavegate_llvm)
