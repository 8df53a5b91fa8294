# A shared library made of every source in some folders.
function(foothill_library name)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} SHARED ${sources})
  add_library(foothill::${name} ALIAS ${name})
  target_include_directories(${name} PRIVATE .)
  target_compile_definitions(${name} PRIVATE FOOTHILL_HAS_CUDA=$<TARGET_EXISTS:foothill_cuda_runtime>)
  target_link_libraries(${name} PRIVATE fmt::fmt Threads::Threads)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fno-plt)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # Otherwise GCC clears and copies small structs with string instructions, which are slow to start.
    target_compile_options(${name} PRIVATE -mstringop-strategy=libcall)
  endif()
  # Never unloaded: fork handlers and OpenMP's threads outlive a dlclose.
  target_link_options(${name} PRIVATE "LINKER:--exclude-libs,ALL" "LINKER:-z,nodelete")
  target_link_options(${name} PRIVATE "-Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
endfunction()

foothill_library(foothill core cpu ops)
set_target_properties(foothill PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(foothill PUBLIC cxx_std_20)
target_compile_options(foothill INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
target_include_directories(foothill PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:include>)
target_link_libraries(foothill PRIVATE foothill_simd OpenMP::OpenMP_CXX)

# Some sanitizer checks keep every unrolled vector in memory, and take minutes a file to compile.
set(FOOTHILL_KERNEL_OPTIONS "" CACHE STRING "Compiler options for the sources with vector code")
get_target_property(sources foothill SOURCES)
foreach(source IN LISTS sources)
  file(STRINGS "${source}" is_kernel REGEX "hwy/foreach_target.h|ops/compile_for_cpu.h")
  if(is_kernel)
    set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS "${FOOTHILL_KERNEL_OPTIONS}")
  endif()
endforeach()

if(TARGET foothill_cuda_runtime)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS cuda/*.cu ops/*.cu)
  foothill_add_kernels(foothill ${kernels})
else()
  target_sources(foothill PRIVATE cuda/absent.cpp)
endif()

foothill_library(ascendcl acl/runtime)
foreach(folder "" /aclnn /aclnnop)
  target_include_directories(ascendcl PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/ascend${folder}>" $<INSTALL_INTERFACE:include${folder}>)
endforeach()
target_link_libraries(ascendcl PRIVATE foothill)
if(TARGET foothill_cuda_runtime)
  target_sources(ascendcl PRIVATE acl/gpu/backend.cpp)
  target_link_libraries(ascendcl PRIVATE foothill_cuda_runtime)
endif()

foothill_library(nnopbase acl/descriptors)
target_link_libraries(nnopbase PUBLIC ascendcl PRIVATE foothill)

foothill_library(opapi aclnn)
target_link_libraries(opapi PUBLIC nnopbase PRIVATE foothill)
