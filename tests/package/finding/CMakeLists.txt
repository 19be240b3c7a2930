# Looks for the installed package twice, as two parts of a project may, and says what came of it.
cmake_minimum_required(VERSION 3.21)
project(Finding LANGUAGES CXX)
message(STATUS "looking")
find_package(ScriptEngine ${ARGUMENTS})
find_package(ScriptEngine ${ARGUMENTS})
message(STATUS "found ${ScriptEngine_FOUND}, JIT ${ScriptEngine_JIT_FOUND}")
