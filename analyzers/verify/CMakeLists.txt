find_package(ZLIB REQUIRED)
wavegate_library(PUBLIC wavegate_analyzers_object wavegate_analyzers_finding wavegate_analyzers_races wavegate_proto
  PRIVATE wavegate_analyzers_inspect wavegate_analyzers_repair wavegate_analyzers_tensile wavegate_analyzers_waits
    wavegate_base wavegate_llvm ZLIB::ZLIB absl::flat_hash_map absl::str_format)
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS WAVEGATE_VERSION="${PROJECT_VERSION}")
