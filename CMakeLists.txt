cmake_minimum_required(VERSION 3.25)
project(foothill VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Fused neural-network operators")

option(FOOTHILL_BUILD_TESTS "Build the tests and the examples" OFF)
option(FOOTHILL_BUILD_BENCH "Build the benchmark" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_compile_options(-Wall -Wextra -Wshadow -Wno-psabi)

add_subdirectory(src)

if(FOOTHILL_BUILD_TESTS)
  enable_testing()
endif()
if(FOOTHILL_BUILD_TESTS OR FOOTHILL_BUILD_BENCH)
  add_subdirectory(tests)
endif()
if(FOOTHILL_BUILD_BENCH)
  add_subdirectory(bench)
endif()
