cmake_minimum_required(VERSION 3.21)
project(Game LANGUAGES CXX)
find_package(ScriptEngine 0.1 REQUIRED)
include(game.cmake)
