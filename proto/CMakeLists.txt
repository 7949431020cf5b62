# Compiles wavegate/v1/NAME.proto for each NAME into the library TARGET.
function(wavegate_proto_library target)
  add_library(${target} STATIC)
  foreach(name IN LISTS ARGN)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/wavegate/v1/${name}.proto)
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/wavegate/v1/${name})
    add_custom_command(OUTPUT ${stem}.pb.cc ${stem}.pb.h DEPENDS ${source}
      COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${CMAKE_CURRENT_BINARY_DIR} ${source})
    target_sources(${target} PRIVATE ${stem}.pb.cc)
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
endfunction()

wavegate_proto_library(wavegate_proto code comparison engine inspection location options report)

if(WAVEGATE_SERVICE)
  wavegate_proto_library(wavegate_proto_service dashboard github history rule service worker)
  target_link_libraries(wavegate_proto_service PUBLIC wavegate_proto)
  wavegate_proto_library(wavegate_proto_reflection grpc_reflection)
  wavegate_proto_library(wavegate_proto_ledger history_state)
  wavegate_proto_library(wavegate_proto_bot github_json github_state)
  target_link_libraries(wavegate_proto_bot PUBLIC wavegate_proto_service)
endif()
