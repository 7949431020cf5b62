wavegate_service_only()
wavegate_library(
  PUBLIC wavegate_common_base wavegate_proto_service absl::function_ref
  PRIVATE gRPC::grpc++)
