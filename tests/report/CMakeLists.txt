wavegate_test(wavegate_common_report absl::strings)
