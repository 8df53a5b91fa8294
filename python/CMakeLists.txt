# The wheel's `foothill/sdk` folder is the install prefix, and the binding sits beside it.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(_binding NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_binding PRIVATE foothill fmt::fmt Python::NumPy ${CMAKE_DL_LIBS})
# Only for the interface of a custom operator, whose own library links the kit.
target_include_directories(_binding PRIVATE ../kit/include ../kit/src)
target_compile_options(nanobind-static PRIVATE -w)  # Not ours to keep free of our warnings.

if(SKBUILD)
  set_target_properties(_binding PROPERTIES INSTALL_RPATH "$ORIGIN/sdk/${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS _binding DESTINATION "${SKBUILD_PLATLIB_DIR}/foothill")

  # The wheel carries shared copies of Highway and fmt. It must not carry libgomp, so that it
  # shares PyTorch's threads.
  set_target_properties(foothill PROPERTIES INSTALL_RPATH "$ORIGIN")
  foreach(library hwy::hwy fmt::fmt)
    get_target_property(type ${library} TYPE)
    if(type STREQUAL SHARED_LIBRARY)
      install(IMPORTED_RUNTIME_ARTIFACTS ${library})
    endif()
  endforeach()
endif()
