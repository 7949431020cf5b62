wavegate_library(
  PUBLIC wavegate_server_service wavegate_workers_lease
  PRIVATE wavegate_server_cluster wavegate_server_grpc wavegate_server_rest absl::cleanup)
