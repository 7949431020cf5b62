# LLVM is linked statically: loading its shared library costs 10 ms at every start.
llvm_map_components_to_libnames(llvm_libraries AMDGPUDisassembler AMDGPUAsmParser AMDGPUDesc AMDGPUInfo Object)
add_library(wavegate_llvm INTERFACE)
target_include_directories(wavegate_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(wavegate_llvm INTERFACE ${llvm_libraries})

wavegate_library(PUBLIC wavegate_analyzers_isa PRIVATE wavegate_common_base wavegate_llvm absl::flat_hash_map)
