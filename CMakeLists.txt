cmake_minimum_required(VERSION 3.25)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the release build")
project(wavegate VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(WAVEGATE_SERVICE "Build the server, the worker and their client, which need gRPC and libpqxx" ON)

include(CTest)
include(cmake/targets.cmake)

find_package(absl CONFIG REQUIRED)
find_package(LLVM 22.1 CONFIG REQUIRED HINTS /usr/lib/llvm-22)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(Threads REQUIRED)
if(WAVEGATE_SERVICE)
  find_package(gRPC CONFIG REQUIRED)
endif()
if(BUILD_TESTING)
  find_package(GTest CONFIG REQUIRED)
endif()

wavegate_add_subfolders()
install(TARGETS wavegate wavegate-engine)
