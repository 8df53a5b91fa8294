# A project of a user's, built against an installed Foothill by check.sh.
cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES CXX)

find_package(foothill 0.1 REQUIRED)

add_executable(cpp_api ../../examples/cpp_api.cpp)
target_link_libraries(cpp_api PRIVATE foothill::foothill)

add_executable(geglu ../../examples/geglu.cpp)
target_link_libraries(geglu PRIVATE foothill::opapi)
