wavegate_test(wavegate_workers_runner)
add_dependencies(runner_test wavegate-engine)
target_compile_definitions(runner_test PRIVATE WAVEGATE_ENGINE="$<TARGET_FILE:wavegate-engine>")
