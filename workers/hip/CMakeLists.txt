# The stand-in for libamdhip64. It is loaded into other people's programs, so it links no other library of ours,
# hides its C++ runtime, and is never built with a sanitizer.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS exports.map)
file(READ exports.map map)
string(REGEX MATCHALL " hip(rtc)?[A-Z][A-Za-z0-9_]+" names "${map}")
list(TRANSFORM names STRIP)
list(TRANSFORM names REPLACE "^(hiprtc.*)" "WAVEGATE_FORWARDED(\\1)")
list(TRANSFORM names REPLACE "^(hip.*)" "WAVEGATE_MISSING(\\1)")
list(JOIN names "\n" lines)
file(CONFIGURE OUTPUT exports.inc CONTENT "${lines}\n")

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(wavegate_hip SHARED ${sources})
set_target_properties(wavegate_hip PROPERTIES
  OUTPUT_NAME amdhip64
  SUFFIX .so.6
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wavegate
  CXX_VISIBILITY_PRESET hidden
  COMPILE_OPTIONS ""
  LINK_OPTIONS ""
  LINK_LIBRARIES ""
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(wavegate_hip PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(wavegate_hip PRIVATE wavegate_options ${CMAKE_DL_LIBS})
target_link_options(wavegate_hip PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:-Bsymbolic
  LINKER:-z,nodelete LINKER:--gc-sections LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
