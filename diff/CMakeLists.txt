wavegate_library(PUBLIC wavegate_proto PRIVATE wavegate_base absl::flat_hash_map absl::strings)
