# Makes the library's targets, in a checkout and in an installed package alike. So asmjit is looked for, and the
# engine is compiled, with the compiler and the flags of the project that uses it.
cmake_policy(VERSION 3.21)
if(NOT DEFINED SCRIPTENGINE_USE_JIT)
  set(SCRIPTENGINE_USE_JIT AUTO CACHE STRING "AUTO, ON (fail without asmjit) or OFF (interpret only)")
endif()

# Sets SCRIPTENGINE_HAS_JIT, and scriptengine_choice to the choice in words. Sets scriptengine_problem if there is no
# choice that SCRIPTENGINE_USE_JIT allows.
macro(scriptengine_choose_backend)
  if(SCRIPTENGINE_USE_JIT AND NOT TARGET asmjit::asmjit)
    find_package(asmjit CONFIG QUIET)
  endif()
  set(SCRIPTENGINE_HAS_JIT FALSE)
  set(scriptengine_problem "")
  if(NOT SCRIPTENGINE_USE_JIT)
    set(scriptengine_choice "interpreter only (SCRIPTENGINE_USE_JIT is OFF)")
  elseif(TARGET asmjit::asmjit)
    set(SCRIPTENGINE_HAS_JIT TRUE)
    set(scriptengine_choice "JIT and interpreter (asmjit found)")
  elseif(SCRIPTENGINE_USE_JIT STREQUAL "AUTO")
    set(scriptengine_choice "interpreter only (asmjit not found; on Debian, install libasmjit-dev)")
  else()
    set(scriptengine_problem "SCRIPTENGINE_USE_JIT is ON, but asmjit was not found")
  endif()
endmacro()

# The targets are imported ones, so that a library which links them can be exported without them.
function(scriptengine_add_targets include_folder source_folder)
  add_library(ScriptEngine::ScriptEngine INTERFACE IMPORTED GLOBAL)
  target_include_directories(ScriptEngine::ScriptEngine INTERFACE "${include_folder}")
  target_compile_features(ScriptEngine::ScriptEngine INTERFACE cxx_std_17)
  if(SCRIPTENGINE_HAS_JIT)
    target_compile_definitions(ScriptEngine::ScriptEngine INTERFACE SCRIPTENGINE_JIT)
    target_link_libraries(ScriptEngine::ScriptEngine INTERFACE asmjit::asmjit)
  endif()

  # A project that has not enabled C++ could not even be generated with a C++ library in it.
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    return()
  endif()
  # It is built only for a project that links it, and can go into a shared library.
  add_library(ScriptEngineCompiled STATIC EXCLUDE_FROM_ALL "${source_folder}/implementation.cpp")
  set_target_properties(ScriptEngineCompiled PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
  target_compile_definitions(ScriptEngineCompiled PUBLIC SCRIPTENGINE_SEPARATE)
  target_link_libraries(ScriptEngineCompiled PUBLIC ScriptEngine::ScriptEngine)
  # Without this, GCC does not inline the functions of position-independent code into each other.
  target_compile_options(ScriptEngineCompiled PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  add_library(ScriptEngine::Compiled INTERFACE IMPORTED GLOBAL)
  target_link_libraries(ScriptEngine::Compiled INTERFACE ScriptEngineCompiled)

  # The adapter by which an editor attaches to a game. Only a project that has nlohmann/json gets it.
  if(NOT TARGET nlohmann_json::nlohmann_json)
    find_package(nlohmann_json CONFIG QUIET)
  endif()
  if(NOT TARGET nlohmann_json::nlohmann_json)
    return()
  endif()
  find_package(Threads QUIET)
  if(NOT Threads_FOUND)
    return()
  endif()
  set(sources protocol/messages.cpp debugger/dap_session.cpp debugger/debug_adapter.cpp debugger/loopback.cpp)
  list(TRANSFORM sources PREPEND "${source_folder}/")
  add_library(ScriptEngineDebugger STATIC EXCLUDE_FROM_ALL ${sources})
  set_target_properties(ScriptEngineDebugger PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(ScriptEngineDebugger PUBLIC ScriptEngineCompiled
                        PRIVATE nlohmann_json::nlohmann_json Threads::Threads $<$<PLATFORM_ID:Windows>:ws2_32>)
  add_library(ScriptEngine::Debugger INTERFACE IMPORTED GLOBAL)
  target_link_libraries(ScriptEngine::Debugger INTERFACE ScriptEngineDebugger)
endfunction()
