# gRPC serves health checks without their descriptor, which clients that go by reflection need.
find_path(GRPC_PROTOS grpc/health/v1/health.proto HINTS /usr/share/grpc-proto REQUIRED)
set(health ${CMAKE_CURRENT_BINARY_DIR}/grpc/health/v1/health.pb)
add_custom_command(OUTPUT ${health}.cc ${health}.h
  COMMAND protobuf::protoc -I ${GRPC_PROTOS} --cpp_out ${CMAKE_CURRENT_BINARY_DIR} grpc/health/v1/health.proto)
add_library(wavegate_proto_health STATIC ${health}.cc)
target_include_directories(wavegate_proto_health SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(wavegate_proto_health PUBLIC protobuf::libprotobuf)

wavegate_library(PUBLIC wavegate_server_call PRIVATE wavegate_proto_health gRPC::grpc++ gRPC::grpc++_reflection)
