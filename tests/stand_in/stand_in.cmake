# Builds the CUDA sources as plain C++, over a stand-in for a GPU. It is for tests only.

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

add_library(foothill_cuda_runtime SHARED "${CMAKE_CURRENT_LIST_DIR}/runtime.cpp" "${CMAKE_CURRENT_LIST_DIR}/threads.cpp")
set_target_properties(foothill_cuda_runtime PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(foothill_cuda_runtime PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}>")
target_link_libraries(foothill_cuda_runtime PRIVATE Boost::context)
# Checking the scheduler's own accesses would take most of the time.
target_compile_options(foothill_cuda_runtime PRIVATE -O2 -fno-sanitize=all)
install(TARGETS foothill_cuda_runtime EXPORT foothill)  # CMake insists, since the others link it.

function(foothill_add_kernels library)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  list(FILTER ARGN EXCLUDE REGEX "/cuda/blas.cu$")
  set_source_files_properties(${ARGN} "${here}/blas.cpp" PROPERTIES LANGUAGE CXX COMPILE_OPTIONS
    "-ffp-contract=off;-fno-strict-aliasing;-fno-sanitize=null,object-size,vptr;-fno-sanitize-address-use-after-scope;-Wno-maybe-uninitialized")
  target_sources(${library} PRIVATE ${ARGN} "${here}/blas.cpp")
  target_include_directories(${library} BEFORE PRIVATE "${here}")
  target_link_libraries(${library} PRIVATE foothill_cuda_runtime)
endfunction()
