# Builds the game by itself, against an installed ScriptEngine. Run it from this folder.
cmake_minimum_required(VERSION 3.21)
project(Village LANGUAGES CXX)
find_package(ScriptEngine REQUIRED COMPONENTS Debugger)
find_package(SDL2 REQUIRED)
add_executable(village main.cpp)
target_link_libraries(village PRIVATE ScriptEngine::Debugger SDL2::SDL2)
