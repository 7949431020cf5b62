# One folder is one target, named after its path: analyzers/isa is wavegate_analyzers_isa.

# Warnings are errors. Contraction is off so that every instruction set rounds alike.
# With errno out of the way, loops over sqrt and fma vectorise.
# Options that change the language belong here, since the precompiled headers must have them too.
add_library(wavegate_options INTERFACE)
target_compile_options(wavegate_options INTERFACE
  -Wall -Wextra -Wshadow -Wimplicit-fallthrough -Wno-missing-field-initializers -Werror
  -ffp-contract=off -fno-math-errno -pthread)

function(wavegate_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Opens a folder that is part of the service. `return` leaves the file that calls the macro.
macro(wavegate_service_only)
  if(NOT WAVEGATE_SERVICE)
    return()
  endif()
endmacro()

# Builds the current folder's sources, but for main.cc, as a library.
#   wavegate_library([PUBLIC target...] [PRIVATE target...])
# Its include path is a tree that holds this folder alone, so including a header of a target that is
# not linked fails to compile.
function(wavegate_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "PUBLIC;PRIVATE")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" name "wavegate/${folder}")

  set(view ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${folder} SYMBOLIC)

  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  if(sources)
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${view})
    target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE wavegate_options ${arg_PRIVATE})
    wavegate_use_precompiled_headers(${name} ${folder})
  else()
    add_library(${name} INTERFACE)
    target_include_directories(${name} INTERFACE ${view})
    target_link_libraries(${name} INTERFACE ${arg_PUBLIC})
  endif()
endfunction()

# Builds the current folder's sources as one GoogleTest program: tests/isa gives isa_test.
#   wavegate_test(target...)
function(wavegate_test)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${folder}_test ${sources})
  set_target_properties(${folder}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  target_compile_options(${folder}_test PRIVATE -O0)
  target_link_libraries(${folder}_test PRIVATE wavegate_options GTest::gmock GTest::gtest_main ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_output=xml:${PROJECT_BINARY_DIR}/test-results/${folder}.xml)
  # Nothing passed, and only skips follow.
  set_tests_properties(${folder} PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests.\n(.  SKIPPED [^\n]*\n)+$")
endfunction()
