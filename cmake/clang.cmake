# libFuzzer needs clang. It takes gcc's headers, libraries and linker, so that it builds against the same ones.
set(CMAKE_C_COMPILER ${DEPS}/fuzz/bin/clang-22)
set(CMAKE_CXX_COMPILER ${DEPS}/fuzz/bin/clang++-22)
set(CMAKE_SYSROOT ${PREFIX}/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_C_FLAGS_INIT "--no-default-config --gcc-toolchain=${PREFIX}")
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
