# The benchmarks: a project of their own, always at -O2. run.sh builds and runs them.
cmake_minimum_required(VERSION 3.21)
project(ScriptEngineBench LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-O2 -g1 -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
add_compile_definitions(BENCH_FOLDER="${PROJECT_SOURCE_DIR}")
include_directories(.)

find_package(asmjit CONFIG REQUIRED)
add_library(engine STATIC ../tools/implementation.cpp)
target_include_directories(engine PUBLIC ../src)
target_compile_definitions(engine PUBLIC SCRIPTENGINE_SEPARATE SCRIPTENGINE_JIT)
target_link_libraries(engine PUBLIC asmjit::asmjit)

# The host's functions and the C++ twins are exported, for LuaJIT's FFI and for dlsym.
file(GLOB twins CONFIGURE_DEPENDS programs/*.c)
set_source_files_properties(${twins} PROPERTIES LANGUAGE CXX)
# C++ may inline the host's functions, except where a row is about the cost of calling them.
set(inlining ${twins} host.cpp)
list(FILTER inlining EXCLUDE REGEX "/(add_calling|call_loop|host_type|repeat|vectors)\\.c$")
set_source_files_properties(${inlining} PROPERTIES COMPILE_OPTIONS -flto)
# The loops that drive us and Lua are a few instructions long, and their time would depend on where they happen to lie.
set_source_files_properties(ours.cpp lua.cpp PROPERTIES COMPILE_OPTIONS -falign-loops=64)
add_executable(measure measure.cpp cpp.cpp host.cpp ours.cpp sources.cpp workloads.cpp ${twins})
set_target_properties(measure PROPERTIES ENABLE_EXPORTS ON)
target_link_options(measure PRIVATE -flto)
target_link_libraries(measure PRIVATE engine ${CMAKE_DL_LIBS})

# The peers are installed for the machine's own width only.
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  return()
endif()

# Both Luas are linked statically, which is their fastest. They export the same names, so each is first joined with
# its own contender into one object, in which those names are then made local.
find_package(PkgConfig REQUIRED)
foreach(peer lua5.4 luajit)
  pkg_check_modules(${peer} REQUIRED ${peer})
  add_library(${peer}_contender OBJECT lua.cpp)
  target_include_directories(${peer}_contender SYSTEM PRIVATE ${${peer}_INCLUDE_DIRS})
  add_custom_command(
    OUTPUT ${peer}.o
    COMMAND ${CMAKE_CXX_COMPILER} -r -o ${peer}.o $<TARGET_OBJECTS:${peer}_contender> -l:lib${${peer}_LIBRARIES}.a
    COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-symbol=lua* ${peer}.o
    DEPENDS ${peer}_contender $<TARGET_OBJECTS:${peer}_contender>
    VERBATIM)
  target_sources(measure PRIVATE ${peer}.o)
endforeach()
target_compile_definitions(measure PRIVATE BENCH_PEERS)
target_link_libraries(measure PRIVATE pthread)
