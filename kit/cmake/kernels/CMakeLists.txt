# Compiles a project's kernel once for each column of types. foothill_add_operator runs this.

cmake_minimum_required(VERSION 4.4)
project(foothill_kernels LANGUAGES CXX)

get_filename_component(work "${PROJECT_BINARY_DIR}" DIRECTORY)
include("${work}/settings.cmake")
include("${work}/columns.cmake")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
include_directories(${includes})
add_compile_options(${options} $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique> -fno-lto)
add_compile_definitions(${definitions} FOOTHILL_KERNEL_BUILD)

add_library(kernels STATIC)
set_target_properties(kernels PROPERTIES LINKER_LANGUAGE CXX)
foreach(column RANGE ${last_column})
  add_library(column_${column} OBJECT "${work}/kernel_${column}.cpp")
  # Each copy has the same names for different code, so all but its one entry become local.
  add_custom_command(OUTPUT kernel_${column}.o
    COMMAND "${CMAKE_OBJCOPY}" --remove-section=.group --keep-global-symbol=foothill_kernel_${column}
            $<TARGET_OBJECTS:column_${column}> kernel_${column}.o
    DEPENDS column_${column} $<TARGET_OBJECTS:column_${column}> VERBATIM)
  target_sources(kernels PRIVATE kernel_${column}.o)
endforeach()
