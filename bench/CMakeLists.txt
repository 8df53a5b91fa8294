add_executable(foothill_bench floors.cpp main.cpp)
target_include_directories(foothill_bench PRIVATE .)
target_link_libraries(foothill_bench PRIVATE foothill_table foothill_simd benchmark::benchmark OpenMP::OpenMP_CXX)
