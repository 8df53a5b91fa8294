# Cross-compiles for AArch64 on Debian, and runs the programs under qemu-user.
# `./dev arm` fills the folders of the compiler and the libraries.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
cmake_path(SET folder NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../build/arm")
set(target "${folder}/compiler/aarch64-conda-linux-gnu")
file(GLOB gcc_libraries "${folder}/compiler/lib/gcc/aarch64-conda-linux-gnu/*")
set(CMAKE_CXX_COMPILER "${folder}/compiler/bin/aarch64-conda-linux-gnu-g++")
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)  # Where Debian keeps its libraries.
set(CMAKE_FIND_ROOT_PATH "${folder}/libraries" "${target}/sysroot")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath-link,${gcc_libraries}:${folder}/libraries/usr/lib/aarch64-linux-gnu")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu neoverse-n1 -L "${target}/sysroot" -E "LD_LIBRARY_PATH=${gcc_libraries}")
