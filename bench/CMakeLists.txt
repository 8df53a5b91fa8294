# Shared, so that the race can load it too.
add_library(foothill_floors SHARED floors.cpp)
set_target_properties(foothill_floors PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(foothill_floors PRIVATE . ../src)
target_link_libraries(foothill_floors PRIVATE foothill foothill_simd benchmark::benchmark OpenMP::OpenMP_CXX)

add_executable(foothill_bench main.cpp arithmetic.cpp)
target_link_libraries(foothill_bench PRIVATE foothill_table foothill_floors benchmark::benchmark)
