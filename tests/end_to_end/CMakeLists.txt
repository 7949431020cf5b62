# Debian's pytest belongs to the system's Python.
find_program(WAVEGATE_PYTHON python3 HINTS /usr/bin REQUIRED)

# One test for each file of the current folder, so that they can run in parallel.
function(wavegate_python_tests prefix)
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM stem)
    string(REGEX REPLACE "^test_" "${prefix}/" name ${stem})
    add_test(NAME ${name} COMMAND ${WAVEGATE_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
      --junitxml=${PROJECT_BINARY_DIR}/test-results/${name}.xml ${file})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
      "WAVEGATE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};WAVEGATE_SANITIZER=${WAVEGATE_SANITIZER}"
      SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped(, [0-9]+ warnings?)? in [^\n]*\n$")
  endforeach()
endfunction()

wavegate_python_tests(end_to_end)
wavegate_add_subfolders()
