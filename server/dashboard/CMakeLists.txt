wavegate_library(
  PUBLIC wavegate_server_api_http
  PRIVATE wavegate_server_api_rest wavegate_server_store)
wavegate_add_subfolders()

# The files of assets/, as pairs of string literals.
file(GLOB assets CONFIGURE_DEPENDS assets/*.css assets/*.html assets/*.js assets/*.svg)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
foreach(asset IN LISTS assets)
  cmake_path(GET asset FILENAME name)
  file(READ ${asset} text)
  string(APPEND literals "{\"${name}\", R\"asset(${text})asset\"},\n")
endforeach()
file(CONFIGURE OUTPUT assets.inc CONTENT "@literals@" @ONLY)
target_include_directories(wavegate_server_dashboard PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
