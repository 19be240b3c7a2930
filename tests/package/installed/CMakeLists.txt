cmake_minimum_required(VERSION 3.21)
project(Game LANGUAGES CXX)
find_package(ScriptEngine 0.1 REQUIRED)
include(game.cmake)

# It looks for the package itself. Here it shares the compiled engine, and a unity build of the adapter is quicker too.
add_subdirectory(village EXCLUDE_FROM_ALL)
set_target_properties(ScriptEngineDebugger PROPERTIES UNITY_BUILD ON)
