# Defines the target foothill_cuda_runtime and the function foothill_add_kernels, if CUDA is wanted.

if(FOOTHILL_CUDA STREQUAL STAND_IN)
  include(tests/stand_in/stand_in.cmake)
  return()
endif()
if(FOOTHILL_CUDA STREQUAL AUTO)
  include(CheckLanguage)
  check_language(CUDA)
  find_package(CUDAToolkit 12.5 QUIET)
  if(NOT CMAKE_CUDA_COMPILER OR NOT CUDAToolkit_FOUND)
    return()
  endif()
elseif(NOT FOOTHILL_CUDA)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.5 REQUIRED)

# Linked statically, so that the library loads where there is no toolkit and no driver.
add_library(foothill_cuda_runtime INTERFACE)
target_link_libraries(foothill_cuda_runtime INTERFACE CUDA::cudart_static)

function(foothill_add_kernels library)
  set(name ${library}_kernels)
  add_library(${name} OBJECT ${ARGN})
  # nvcc 13.0 has no C++23, so the headers that kernels include keep to C++20.
  set_target_properties(${name} PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF CUDA_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${name} PRIVATE FOOTHILL_HAS_CUDA=1)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  # As on the CPU, multiply-adds are fused only where the source asks. A spill is a warning.
  target_compile_options(${name} PRIVATE --expt-relaxed-constexpr --fmad=false -Xptxas=--warn-on-spills -Xfatbin=-compress-all)
  # Its front end takes what templates discard for dead code, or for unused names.
  target_compile_options(${name} PRIVATE -diag-suppress=128,177,445,554)
  if(fmt_VERSION MATCHES "^9")
    target_compile_definitions(${name} PRIVATE FMT_USE_CONSTEXPR=1)  # It takes nvcc for too old.
  endif()
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:${name}>)
  target_link_libraries(${library} PRIVATE foothill_cuda_runtime)
endfunction()
