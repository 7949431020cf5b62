wavegate_test(wavegate_analyzers_static_paths absl::str_format absl::strings)
