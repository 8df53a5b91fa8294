# One prefix serves CMake, pkg-config and programs written for an Ascend toolkit.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/foothill")
set(generated "${PROJECT_BINARY_DIR}/package")

set_target_properties(foothill_kit PROPERTIES INSTALL_RPATH "$ORIGIN:$ORIGIN/../lib64")
install(TARGETS foothill foothill_kit EXPORT foothill)
install(DIRECTORY kit/include/ "${PROJECT_BINARY_DIR}/kit/include/" DESTINATION include/kit)
install(DIRECTORY kit/cmake/ DESTINATION "${package_dir}")
install(DIRECTORY kit/template DESTINATION share/foothill PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY include/foothill include/ascend/ DESTINATION include)
# A wheel keeps neither a link to a folder nor an empty one.
install(DIRECTORY include/ascend/ DESTINATION acllib/include)
file(CONFIGURE OUTPUT "${generated}/README" CONTENT "Ascend builds expect this folder. Foothill keeps nothing in it.\n")
install(FILES "${generated}/README" DESTINATION opp/lib64)

set_target_properties(ascendcl nnopbase opapi PROPERTIES INSTALL_RPATH "$ORIGIN:$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS ascendcl nnopbase opapi EXPORT foothill DESTINATION lib64)

# The other names under which Ascend programs link a library.
function(foothill_other_names target)
  foreach(name IN LISTS ARGN)
    set(link "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib${name}.so")
    file(MAKE_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
    file(CREATE_LINK lib${target}.so "${link}" SYMBOLIC)
    install(FILES "${link}" DESTINATION lib64)
  endforeach()
endfunction()
foothill_other_names(ascendcl acl_rt acl_op_compiler fmk_onnx_parser)
foothill_other_names(opapi opapi_math opapi_nn)

file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include/ascend/aclnnop" include/ascend/aclnnop/*.h)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT "${generated}/level2/${header}" CONTENT "#include \"../${header}\"\n")
  foreach(include include acllib/include)
    install(FILES "${generated}/level2/${header}" DESTINATION ${include}/aclnnop/level2)
  endforeach()
endforeach()

configure_file(cmake/set_env.sh.in "${generated}/set_env.sh" @ONLY)
install(FILES "${generated}/set_env.sh" DESTINATION .)

file(RELATIVE_PATH prefix_from_pkgconfig "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" /)
configure_file(cmake/foothill.pc.in "${generated}/foothill.pc" @ONLY)
install(FILES "${generated}/foothill.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

write_basic_package_version_file("${generated}/foothill-config-version.cmake" COMPATIBILITY SameMajorVersion)
install(FILES cmake/foothill-config.cmake "${generated}/foothill-config-version.cmake" DESTINATION "${package_dir}")
install(EXPORT foothill NAMESPACE foothill:: FILE foothill-targets.cmake DESTINATION "${package_dir}")
