cmake_minimum_required(VERSION 3.21)
project(Game LANGUAGES CXX)
find_package(ScriptEngine 0.1 REQUIRED COMPONENTS Debugger)
include(game.cmake)

# The editor tests attach to the same program.
add_executable(debugged_game EXCLUDE_FROM_ALL debugged_game.cpp)
target_link_libraries(debugged_game PRIVATE ScriptEngine::Debugger)
set_target_properties(ScriptEngineDebugger PROPERTIES UNITY_BUILD ON) # That is four times as quick.
