# What `foothill op build` configures, with the project's folder as DIRECTORY.

cmake_minimum_required(VERSION 4.4)
project(foothill_operator LANGUAGES CXX)

set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)  # ld does not escape the spaces in its list of dependencies.
find_package(foothill REQUIRED PATHS "${CMAKE_CURRENT_LIST_DIR}/.." NO_DEFAULT_PATH)
find_package(GTest QUIET)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(PREPEND CMAKE_CXX_FLAGS "-O2 -g1 ")

foothill_add_operator(operator DIRECTORY "${DIRECTORY}" PACKAGES "${PACKAGES}")
foothill_add_operator_tests(operator)
file(GENERATE OUTPUT library.txt CONTENT $<TARGET_LINKER_FILE:operator>)
