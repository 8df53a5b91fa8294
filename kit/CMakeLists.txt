foothill_library(foothill_kit src)
add_library(foothill::kit ALIAS foothill_kit)
set_target_properties(foothill_kit PROPERTIES EXPORT_NAME kit SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(foothill_kit PRIVATE src ../src PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include/kit;include>")
target_compile_features(foothill_kit PUBLIC cxx_std_17)
target_link_libraries(foothill_kit PRIVATE foothill foothill_simd)
set_source_files_properties(src/kernel/floats.cpp PROPERTIES COMPILE_OPTIONS "${FOOTHILL_KERNEL_OPTIONS}")
