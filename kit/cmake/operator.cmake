# Builds an Ascend C operator project. docs/custom-operators.md describes the function.

include(ExternalProject)
include("${CMAKE_CURRENT_LIST_DIR}/project_files.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/operator_tests.cmake")

# Projects are written for a compiler that takes more than GCC does, and they pun types freely.
set_property(GLOBAL PROPERTY FOOTHILL_PROJECT_OPTIONS
  -fno-strict-aliasing -ffp-contract=off -Wno-narrowing $<$<CXX_COMPILER_ID:GNU>:-fpermissive>)

function(_foothill_compile_as_project target operator)
  get_property(options GLOBAL PROPERTY FOOTHILL_PROJECT_OPTIONS)
  target_compile_options(${target} PRIVATE ${options})
  target_link_libraries(${target} PRIVATE ${operator}_headers)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS ON POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

function(foothill_add_operator target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL" "DIRECTORY;PACKAGES" "")
  get_filename_component(project "${arg_DIRECTORY}" ABSOLUTE)
  set(work "${CMAKE_CURRENT_BINARY_DIR}/${target}.dir")
  if(NOT arg_PACKAGES)
    set(arg_PACKAGES "${CMAKE_CURRENT_BINARY_DIR}/packages")
  endif()

  _foothill_glob(host "${project}/op_host" *.cpp *.cc arch22/*.cpp arch32/*.cpp)
  list(FILTER host EXCLUDE REGEX "/aclnn_[^/]*$")
  _foothill_glob(host_headers "${project}/op_host" *.h)
  _foothill_glob(kernel_sources "${project}/op_kernel" *.cpp)
  _foothill_glob(kernel_headers "${project}/op_kernel" *.h arch22/*.h arch32/*.h)
  _foothill_snake_name(name "${project}" ${host})
  _foothill_link_roots("${work}/roots" "${project}" ${host} ${host_headers} ${kernel_sources} ${kernel_headers})
  set(api "${arg_PACKAGES}/vendors/${name}_custom/op_api")
  file(MAKE_DIRECTORY "${api}/include")

  add_library(${target}_headers INTERFACE)
  # With -I, an operator named Time would hide <time.h>.
  target_compile_options(${target}_headers INTERFACE
    "-iquote${project}" "-iquote${project}/op_kernel" "-iquote${project}/op_host" "-iquote${work}/roots")
  target_link_libraries(${target}_headers INTERFACE foothill::kit)

  # A tiling may set plain numbers, and never include the header that declares its keys.
  _foothill_key_header(key_header "${project}" ${kernel_sources} ${kernel_headers})
  list(TRANSFORM key_header REPLACE "(.+)" "#include <cstdint>\n#include \"\\1\"\n")
  file(CONFIGURE OUTPUT "${work}/keys.cpp" CONTENT "@key_header@" @ONLY)
  add_library(${target}_host OBJECT EXCLUDE_FROM_ALL ${host} "${work}/keys.cpp")
  _foothill_compile_as_project(${target}_host ${target})

  # Only running the definition tells the entry's parameters and the columns of types.
  add_executable(${target}_generator EXCLUDE_FROM_ALL "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/generator.cpp")
  _foothill_compile_as_project(${target}_generator ${target})
  target_link_libraries(${target}_generator PRIVATE ${target}_host)
  set_target_properties(${target}_generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${work}")
  if(NOT EXISTS "${api}/include/aclnn_${name}.h")
    file(REMOVE "${work}/generated.stamp")
  endif()
  add_custom_command(OUTPUT "${work}/generated.stamp"
    BYPRODUCTS "${work}/entry.cpp" "${work}/kernel_macros.h" "${work}/kernel_structs.h" "${api}/include/aclnn_${name}.h"
    COMMAND ${target}_generator "${project}" "${name}" "${work}" "${api}/include"
    COMMAND "${CMAKE_COMMAND}" -E touch "${work}/generated.stamp"
    DEPENDS ${target}_generator ${kernel_sources} COMMENT "Generating aclnn_${name}.h" VERBATIM)
  add_custom_target(${target}_generated DEPENDS "${work}/generated.stamp")

  # So the kernels, one for each column, need a build of their own.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  file(GENERATE OUTPUT "${work}/settings.cmake" CONTENT "
    set(includes [==[$<TARGET_PROPERTY:${target}_host,INCLUDE_DIRECTORIES>]==])
    set(options [==[$<TARGET_PROPERTY:${target}_host,COMPILE_OPTIONS>]==])
    set(definitions [==[$<TARGET_PROPERTY:${target}_host,COMPILE_DEFINITIONS>]==])
    set(CMAKE_CXX_FLAGS [==[${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}]==])
    set(CMAKE_COMPILE_WARNING_AS_ERROR [==[${CMAKE_COMPILE_WARNING_AS_ERROR}]==])\n"
    CONDITION "$<COMPILE_LANGUAGE:CXX>" TARGET ${target}_host)
  cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
  list(TRANSFORM CMAKE_TOOLCHAIN_FILE PREPEND -DCMAKE_TOOLCHAIN_FILE= OUTPUT_VARIABLE toolchain)
  ExternalProject_Add(${target}_kernels EXCLUDE_FROM_ALL ON BUILD_ALWAYS ON DEPENDS ${target}_generated
    SOURCE_DIR "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernels" PREFIX "${work}" BINARY_DIR "${work}/kernels"
    CMAKE_ARGS --log-level=WARNING "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
               ${toolchain} "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
               -DCMAKE_CXX_COMPILER_WORKS=ON -DCMAKE_BUILD_TYPE=
    BUILD_COMMAND "${CMAKE_COMMAND}" --build . --parallel ${jobs}
    BUILD_BYPRODUCTS "${work}/kernels/libkernels.a" INSTALL_COMMAND "")

  add_library(${target} SHARED "${work}/entry.cpp" $<TARGET_OBJECTS:${target}_host>)
  _foothill_compile_as_project(${target} ${target})
  add_dependencies(${target} ${target}_kernels)
  target_include_directories(${target} BEFORE INTERFACE "${api}/include")
  target_link_libraries(${target} PUBLIC foothill::nnopbase PRIVATE "${work}/kernels/libkernels.a")
  # Never unloaded: the runtime's tables keep the operator's names.
  target_link_options(${target} PRIVATE "LINKER:-z,nodelete")
  if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
    target_link_options(${target} PRIVATE "LINKER:--no-undefined")
  endif()
  # The name in the soname lets one program link several operators.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME cust_opapi SOVERSION ${name} LIBRARY_OUTPUT_DIRECTORY "${api}/lib"
    EXCLUDE_FROM_ALL ${arg_EXCLUDE_FROM_ALL} FOOTHILL_PROJECT "${project}" FOOTHILL_WORK "${work}")

  # Never built. It puts the kernel in compile_commands.json, for editors and linters.
  if(kernel_sources)
    add_library(${target}_index OBJECT EXCLUDE_FROM_ALL ${kernel_sources})
    _foothill_compile_as_project(${target}_index ${target})
    target_compile_options(${target}_index PRIVATE "-include${work}/kernel_macros.h" "-include${work}/kernel_structs.h")
  endif()
endfunction()
