# x64 Linux with LLVM's standard library, which is also that of macOS and Emscripten.
set(CMAKE_CXX_COMPILER clang++)
set(CMAKE_CXX_FLAGS_INIT -stdlib=libc++)
