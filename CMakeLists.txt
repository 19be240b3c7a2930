cmake_minimum_required(VERSION 3.21)
project(ScriptEngine VERSION 0.1.0 LANGUAGES CXX)

find_package(asmjit CONFIG REQUIRED)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow)

# The implementation, compiled once from src/ for the tests and tools.
add_library(engine STATIC tools/implementation.cpp)
target_include_directories(engine PUBLIC src)
target_compile_definitions(engine PUBLIC SCRIPTENGINE_SEPARATE SCRIPTENGINE_JIT)
target_link_libraries(engine PUBLIC asmjit::asmjit)

enable_testing()
add_subdirectory(tests)
