wavegate_test(wavegate_analyzers_static_lds absl::str_format absl::strings)
