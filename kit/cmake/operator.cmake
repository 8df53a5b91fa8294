# Builds an Ascend C operator project. docs/custom-operators.md describes both functions.

include(ExternalProject)

# Projects are written for a compiler that takes more than GCC does, and they pun types freely.
set_property(GLOBAL PROPERTY FOOTHILL_PROJECT_OPTIONS
  -fno-strict-aliasing -ffp-contract=off -Wno-narrowing $<$<CXX_COMPILER_ID:GNU>:-fpermissive>)

# Sets `result` to the matching files. The folder's own name is never taken for a pattern.
function(_foothill_glob result folder)
  string(REGEX REPLACE "[[*?]" "[\\0]" folder "${folder}")
  list(TRANSFORM ARGN PREPEND "${folder}/")
  file(GLOB files CONFIGURE_DEPENDS LIST_DIRECTORIES false ${ARGN})
  list(FILTER files EXCLUDE REGEX "/\\.[^/]*$")  # Editors and macOS leave hidden files.
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

# Sets `result` to every match in some files, outside // comments.
function(_foothill_search result pattern)
  set(all "")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" text)
    string(REGEX REPLACE "//[^\n]*" "" text "${text}")
    string(REGEX MATCHALL "${pattern}" matches "${text}")
    list(APPEND all ${matches})
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

function(_foothill_snake_name result project)
  _foothill_search(types "OP_ADD *\\( *[A-Za-z0-9_]+" ${ARGN})
  if(NOT types)
    message(FATAL_ERROR "${project}/op_host has no .cpp file with an OP_ADD, but must define an operator.")
  endif()
  list(GET types -1 name)
  string(REGEX REPLACE ".*[( ]" "" name "${name}")
  string(REGEX REPLACE "([A-Z])([A-Z][a-z])" "\\1_\\2" name "${name}")
  string(REGEX REPLACE "([a-z0-9])([A-Z])" "\\1_\\2" name "${name}")
  string(TOLOWER "${name}" name)
  set(${result} "${name}" PARENT_SCOPE)
endfunction()

# Some projects include their own headers by a path from their repository's root.
function(_foothill_link_roots roots project)
  _foothill_search(includes "\"[A-Za-z0-9_-][A-Za-z0-9_/-]*/op_(kernel|host)/" ${ARGN})
  foreach(include IN LISTS includes)
    string(REGEX MATCH "^\"(.*)/(op_[a-z]+)/$" ignored "${include}")
    if(NOT CMAKE_MATCH_1 MATCHES "op_(kernel|host)|^op_common$")
      string(REGEX MATCH "^\"(.*)/(op_[a-z]+)/$" ignored "${include}")
      file(MAKE_DIRECTORY "${roots}/${CMAKE_MATCH_1}")
      file(CREATE_LINK "${project}/${CMAKE_MATCH_2}" "${roots}/${CMAKE_MATCH_1}/${CMAKE_MATCH_2}" SYMBOLIC)
    endif()
  endforeach()
endfunction()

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
  target_include_directories(${target}_headers INTERFACE
    "${project}" "${project}/op_kernel" "${project}/op_host" "${work}/roots")
  target_link_libraries(${target}_headers INTERFACE foothill::kit)

  # A tiling may set plain numbers, and never include the header that declares its keys.
  set(key_header "")
  foreach(header IN LISTS kernel_headers)
    _foothill_search(declares_keys "ASCENDC_TPL_ARGS_DECL" "${header}")
    if(declares_keys AND NOT header MATCHES "arch35[^/]*$")
      file(RELATIVE_PATH key_header "${project}" "${header}")
      set(key_header "#include <cstdint>\n#include \"${key_header}\"\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT "${work}/keys.cpp" CONTENT "@key_header@" @ONLY)
  add_library(${target}_host OBJECT EXCLUDE_FROM_ALL ${host} "${work}/keys.cpp")
  _foothill_compile_as_project(${target}_host ${target})

  # Only running the definition tells the entry's parameters and the columns of types.
  add_executable(${target}_generator EXCLUDE_FROM_ALL "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/generator.cpp")
  _foothill_compile_as_project(${target}_generator ${target})
  target_link_libraries(${target}_generator PRIVATE ${target}_host)
  set_target_properties(${target}_generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${work}")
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

# Adds a program of a project's, and lists it for `foothill op test`.
macro(_foothill_add_program kind source)
  get_filename_component(stem "${source}" NAME_WE)
  string(MAKE_C_IDENTIFIER "${target}_${kind}_${stem}" program)
  add_executable(${program} "${source}" ${ARGN})
  _foothill_compile_as_project(${program} ${target})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${work}/bin")
  add_dependencies(${program} ${target}_generated)
  add_test(NAME ${program} COMMAND ${program})
  string(APPEND listing "${kind}\t${program}\t${source}\n")
endmacro()

function(foothill_add_operator_tests target)
  get_target_property(project ${target} FOOTHILL_PROJECT)
  get_target_property(work ${target} FOOTHILL_WORK)
  set(listing "")

  _foothill_glob(examples "${project}/examples" *.cpp)
  foreach(source IN LISTS examples)
    _foothill_add_program(example "${source}")
    target_include_directories(${program} PRIVATE "${project}/samples")
    target_link_libraries(${program} PRIVATE ${target} foothill::opapi)
  endforeach()

  foreach(side host kernel)
    set(folder "${project}/tests/ut/op_${side}")
    _foothill_glob(sources "${folder}" *.cpp)
    set(tests "")
    foreach(source IN LISTS sources)
      _foothill_search(has_tests "TEST(_F|_P)? *\\(" "${source}")
      if(has_tests)
        list(APPEND tests "${source}")
        list(REMOVE_ITEM sources "${source}")
      endif()
    endforeach()
    foreach(source IN LISTS tests)
      if(NOT TARGET GTest::gtest_main)
        string(APPEND listing "skipped\t\t${source}\n")
        continue()
      endif()
      _foothill_add_program(${side} "${source}" ${sources})
      target_include_directories(${program} BEFORE PRIVATE "${folder}" "${project}/samples" "${project}/examples")
      target_link_libraries(${program} PRIVATE GTest::gtest_main)
      if(side STREQUAL host)
        target_link_libraries(${program} PRIVATE ${target}_host)
        continue()
      endif()
      # The project's own CMake files are not run, but they say which types its test expects.
      _foothill_glob(lists "${folder}" CMakeLists.txt)
      _foothill_search(types "-D(ORIG_)?DTYPE_[A-Z0-9_]+=[A-Za-z0-9_]+" ${lists})
      target_compile_options(${program} PRIVATE ${types} "-include${work}/kernel_macros.h")
      _foothill_glob(own_tiling "${folder}" *tiling*.h)
      if(NOT own_tiling)
        target_compile_options(${program} PRIVATE "-include${work}/kernel_structs.h")
      endif()
    endforeach()
  endforeach()
  file(WRITE "${work}/programs.tsv" "${listing}")
endfunction()
