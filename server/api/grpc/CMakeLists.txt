wavegate_library(PUBLIC wavegate_server_api_call PRIVATE wavegate_proto_reflection gRPC::grpc++)

# gRPC serves health checks without their descriptor, which clients that go by reflection need. conda-forge
# does not package it.
find_path(GRPC_PROTOS grpc/health/v1/health.proto HINTS /usr/share/grpc-proto)
if(GRPC_PROTOS)
  set(health ${CMAKE_CURRENT_BINARY_DIR}/grpc/health/v1/health.pb)
  add_custom_command(OUTPUT ${health}.cc ${health}.h
    COMMAND protobuf::protoc -I ${GRPC_PROTOS} --cpp_out ${CMAKE_CURRENT_BINARY_DIR} grpc/health/v1/health.proto)
  add_library(wavegate_proto_health STATIC ${health}.cc)
  target_include_directories(wavegate_proto_health SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(wavegate_proto_health PRIVATE protobuf::libprotobuf)
  target_link_libraries(wavegate_server_api_grpc PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,wavegate_proto_health>)
endif()
