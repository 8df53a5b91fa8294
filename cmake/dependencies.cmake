# Each library is taken from the system if it is installed, and otherwise from a pinned release.

include(FetchContent)

# Further arguments are options to turn off in a fetched copy.
function(foothill_dependency package least_version repository tag)
  FetchContent_Declare(${package}
    GIT_REPOSITORY "https://github.com/${repository}.git" GIT_TAG ${tag} GIT_SHALLOW ON SYSTEM
    FIND_PACKAGE_ARGS CONFIG GLOBAL)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  foreach(option BUILD_SHARED_LIBS ${ARGN})
    set(${option} OFF)
  endforeach()
  FetchContent_MakeAvailable(${package})
  if(${package}_FOUND AND ${package}_VERSION VERSION_LESS least_version)
    message(FATAL_ERROR "${package} ${${package}_VERSION} is installed, but ${least_version} or newer is needed. "
                        "Add -DFETCHCONTENT_TRY_FIND_PACKAGE_MODE=NEVER to fetch it instead.")
  endif()
  set(${package}_VERSION "${${package}_VERSION}" PARENT_SCOPE)
endfunction()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

foothill_dependency(hwy 1.0.3 google/highway 1.4.0
  HWY_ENABLE_CONTRIB HWY_ENABLE_EXAMPLES HWY_ENABLE_INSTALL HWY_ENABLE_TESTS)
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()
foothill_dependency(fmt 9.1 fmtlib/fmt 12.2.0 FMT_INSTALL)

if(FOOTHILL_BUILD_TESTS)
  foothill_dependency(GTest 1.11 google/googletest v1.18.0 BUILD_GMOCK INSTALL_GTEST)
endif()
if(FOOTHILL_BUILD_BENCH)
  foothill_dependency(benchmark 1.7 google/benchmark v1.9.5
    BENCHMARK_ENABLE_INSTALL BENCHMARK_ENABLE_TESTING)
endif()

# What a source file with vector code needs.
add_library(foothill_simd INTERFACE)
target_link_libraries(foothill_simd INTERFACE hwy::hwy)
# Multiply-adds are fused only where the source asks, so that no result depends on inlining.
target_compile_options(foothill_simd INTERFACE -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(foothill_simd INTERFACE -mssse3)  # The baseline of run-time dispatch.
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  # Highway's NEON includes AES, which no kernel uses. Without this, GCC cannot inline its vectors'
  # constructors into those that it writes itself.
  target_compile_options(foothill_simd INTERFACE -march=armv8-a+crypto)
endif()
