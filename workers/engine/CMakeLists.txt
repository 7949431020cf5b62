pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
wavegate_library(PUBLIC absl::status PRIVATE PkgConfig::seccomp absl::cleanup)

add_executable(wavegate-engine main.cc)
target_link_libraries(wavegate-engine PRIVATE
  wavegate_options wavegate_analyzers_verify wavegate_workers_device wavegate_workers_engine wavegate_workers_protocol)
# Leaves out the parts of LLVM that nothing calls, and with them their relocations at every start.
target_link_options(wavegate-engine PRIVATE LINKER:--gc-sections LINKER:--as-needed)
add_dependencies(wavegate-engine wavegate_hip)
