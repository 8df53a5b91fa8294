file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(foothill_kit_tests ${sources})
target_link_libraries(foothill_kit_tests PRIVATE foothill_table foothill_kit GTest::gtest_main OpenMP::OpenMP_CXX)
target_compile_options(foothill_kit_tests PRIVATE -O1)
gtest_discover_tests(foothill_kit_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)

foothill_add_operator(project_template DIRECTORY ../../kit/template)
foothill_add_operator_tests(project_template)

# entry_test.cpp calls these. The Python tests build the others, which are here to be linted.
set(called FillV2 LeakyRelu Threshold)
add_custom_target(project_headers DEPENDS project_template_generated)
file(GLOB folders CONFIGURE_DEPENDS projects/*/op_host)
foreach(folder IN LISTS folders)
  get_filename_component(project "${folder}" DIRECTORY)
  get_filename_component(name "${project}" NAME)
  foothill_add_operator(project_${name} DIRECTORY "${project}" EXCLUDE_FROM_ALL)
  add_dependencies(project_headers project_${name}_generated)
endforeach()
add_library(project_example_index OBJECT EXCLUDE_FROM_ALL projects/AddCustom/examples/test_aclnn_add_custom.cpp)
target_link_libraries(project_example_index PRIVATE project_AddCustom)
list(TRANSFORM called PREPEND project_)

# Its own program, since one of those has a built-in operator's name. That library comes first.
add_executable(foothill_entry_tests entries.cpp)
target_link_libraries(foothill_entry_tests PRIVATE $<TARGET_FILE:opapi> foothill_table ${called} project_template foothill_kit GTest::gtest_main)
target_include_directories(foothill_entry_tests PRIVATE $<TARGET_PROPERTY:project_LeakyRelu,INTERFACE_INCLUDE_DIRECTORIES>)
gtest_discover_tests(foothill_entry_tests DISCOVERY_MODE PRE_TEST)
