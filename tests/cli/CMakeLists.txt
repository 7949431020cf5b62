wavegate_test(wavegate_cli)
