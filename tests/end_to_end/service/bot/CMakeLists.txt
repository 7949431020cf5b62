wavegate_python_tests(bot)
