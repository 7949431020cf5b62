wavegate_test(wavegate_report absl::strings)
