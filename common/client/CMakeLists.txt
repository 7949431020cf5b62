wavegate_service_only()
wavegate_library(
  PUBLIC wavegate_common_base wavegate_proto_service wavegate_workers_runner absl::function_ref
  PRIVATE gRPC::grpc++)
