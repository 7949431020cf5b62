wavegate_library(PUBLIC wavegate_proto PRIVATE wavegate_common_base absl::flat_hash_map absl::strings)
