# What find_package(ScriptEngine) reads.
if(NOT TARGET ScriptEngine::ScriptEngine)
  include("${CMAKE_CURRENT_LIST_DIR}/ScriptEngineTargets.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/ScriptEngineBackend.cmake")
  scriptengine_choose_backend(ScriptEngine::ScriptEngine)
endif()
