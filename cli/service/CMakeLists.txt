wavegate_service_only()
wavegate_library(PUBLIC wavegate_cli PRIVATE wavegate_server_daemon absl::time CLI11::CLI11)
target_link_libraries(wavegate PRIVATE wavegate_cli_service)
target_compile_definitions(wavegate PRIVATE WAVEGATE_SERVICE)
