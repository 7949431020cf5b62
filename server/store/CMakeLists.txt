pkg_check_modules(postgres REQUIRED IMPORTED_TARGET libpqxx libpq)
wavegate_library(
  PUBLIC wavegate_common_base wavegate_proto_service absl::function_ref
  PRIVATE absl::cleanup absl::time PkgConfig::postgres)

# The files of migrations/, in order, as a list of string literals.
file(GLOB migrations CONFIGURE_DEPENDS migrations/*.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${migrations})
foreach(migration IN LISTS migrations)
  file(READ ${migration} sql)
  string(APPEND literals "R\"sql(${sql})sql\",\n")
endforeach()
file(CONFIGURE OUTPUT migrations.inc CONTENT "@literals@" @ONLY)
target_include_directories(wavegate_server_store PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
