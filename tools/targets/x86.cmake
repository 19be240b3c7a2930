# 32-bit x86 Linux, which an x64 machine runs by itself.
set(CMAKE_CXX_COMPILER g++)
set(CMAKE_CXX_FLAGS_INIT -m32)
