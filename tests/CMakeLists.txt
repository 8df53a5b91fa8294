# The table and its references, which the benchmark uses too.
file(GLOB sources CONFIGURE_DEPENDS support/*.cpp table/*.cpp)
add_library(foothill_table OBJECT ${sources})
target_include_directories(foothill_table PUBLIC . ../src)
target_link_libraries(foothill_table PUBLIC foothill opapi fmt::fmt)
target_compile_options(foothill_table PRIVATE -O1)
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  # Its references would take most of the fuzzers' time.
  target_compile_options(foothill_table PRIVATE -fno-sanitize=fuzzer-no-link,undefined)
endif()
target_compile_definitions(foothill_table PUBLIC FOOTHILL_HAS_CUDA=$<TARGET_EXISTS:foothill_cuda_runtime>)
target_link_libraries(foothill_table PUBLIC $<TARGET_NAME_IF_EXISTS:foothill_cuda_runtime>)

if(NOT FOOTHILL_BUILD_TESTS)
  return()
endif()

include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/kit/[^/]*$")
set(FOOTHILL_TEST_FILES . CACHE STRING "Build only the files of foothill_tests whose paths match this")
list(FILTER sources INCLUDE REGEX "${FOOTHILL_TEST_FILES}")
add_library(foothill_fuzz OBJECT fuzz/entries.cpp fuzz/inference.cpp fuzz/runtime.cpp)
target_link_libraries(foothill_fuzz PUBLIC foothill_table)
target_compile_options(foothill_fuzz PRIVATE -O1)
foreach(name entries inference runtime)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz/main.cpp)
  target_compile_definitions(fuzz_${name} PRIVATE FOOTHILL_FUZZ=fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE foothill_fuzz foothill_table -fsanitize=fuzzer)
endforeach()

add_executable(foothill_tests ${sources})
target_link_libraries(foothill_tests PRIVATE foothill_fuzz foothill_table GTest::gtest_main OpenMP::OpenMP_CXX)
target_compile_options(foothill_tests PRIVATE -O1)
target_precompile_headers(foothill_tests PRIVATE <algorithm> <fmt/ranges.h> <gtest/gtest.h> <random> <ranges>)
target_compile_definitions(foothill_tests PRIVATE "FOOTHILL_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
if(CMAKE_CROSSCOMPILING)
  target_compile_definitions(foothill_tests PRIVATE FOOTHILL_EMULATED)
endif()
gtest_discover_tests(foothill_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)

# The runtime reads its device once, so these need a process of their own.
if(TARGET foothill_cuda_runtime)
  gtest_discover_tests(foothill_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_PREFIX acl_on_cuda.
    TEST_FILTER "Table/Contracts.*:AclQueues.*" PROPERTIES TIMEOUT 600 ENVIRONMENT FOOTHILL_DEVICE=cuda)
endif()

add_executable(foothill_real_time core/real_time.cpp)
target_link_libraries(foothill_real_time PRIVATE foothill)
add_test(NAME real_time COMMAND foothill_real_time)

add_executable(foothill_memory_use core/memory_use.cpp)
target_link_libraries(foothill_memory_use PRIVATE foothill_table GTest::gtest_main)
add_test(NAME memory_use COMMAND foothill_memory_use)

add_test(NAME install COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install/check.sh" "${PROJECT_BINARY_DIR}")
set_tests_properties(install memory_use real_time PROPERTIES LABELS native ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")

add_subdirectory(kit)
