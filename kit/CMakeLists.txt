foothill_library(foothill_kit src)
add_library(foothill::kit ALIAS foothill_kit)
set_target_properties(foothill_kit PROPERTIES EXPORT_NAME kit SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(foothill_kit PRIVATE src ../src PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${CMAKE_CURRENT_BINARY_DIR}/include;${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:include/kit;include>")
target_compile_features(foothill_kit PUBLIC cxx_std_17)
target_link_libraries(foothill_kit PRIVATE foothill foothill_simd nnopbase)
set_source_files_properties(src/kernel/floats.cpp PROPERTIES COMPILE_OPTIONS "${FOOTHILL_KERNEL_OPTIONS}")

# The paths under which projects include a header.
function(foothill_forward header)
  foreach(path IN LISTS ARGN)
    file(CONFIGURE OUTPUT "include/${path}.h" CONTENT "#include \"${header}\"\n")
  endforeach()
endfunction()

foothill_forward(ascendc/host/all.h
  exe_graph/runtime/infer_datatype_context exe_graph/runtime/infer_shape_context exe_graph/runtime/runtime_attrs
  exe_graph/runtime/shape exe_graph/runtime/storage_shape exe_graph/runtime/tiling_context
  exe_graph/runtime/tiling_parse_context graph/types graph/utils/type_utils
  platform/platform_ascendc platform/platform_info platform/platform_infos_def
  register/register register/op_def register/op_def_registry register/op_impl_registry
  securec tiling/platform/platform_ascendc tiling/tiling_api op_common/log/log log/log)
foreach(folder "" op_host/ op_common/op_host/ tiling_base/)
  set(paths infershape_broadcast_util infershape_elewise_util tiling_base tiling_base_util
            tiling_templates_registry tiling_util util/math_util util/platform_util util/shape_util)
  list(TRANSFORM paths PREPEND "${folder}")
  foothill_forward(ascendc/host/all.h ${paths})
endforeach()
foothill_forward(ascendc/host/test_cases.h
  infershape_case_executor infershape_context_faker tiling_case_executor tiling_context_faker)
foothill_forward(tikicpulib.h data_utils)
foothill_forward(kernel_operator.h kernel_operator_intf kernel_operator_list_tensor_intf kernel_utils)

include(cmake/operator.cmake)
