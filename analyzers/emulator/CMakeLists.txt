# Left to itself, the compiler uses half of each AVX-512 register.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mprefer-vector-width=512)
endif()
wavegate_add_subfolders()
