llvm_map_components_to_libnames(llvm_dwarf DebugInfoDWARF)
wavegate_library(PUBLIC wavegate_analyzers_isa wavegate_common_base
  PRIVATE wavegate_analyzers_input_mc wavegate_llvm ${llvm_dwarf} absl::flat_hash_map absl::str_format)
