# The game that the debugger's tests attach to. It has the sources of ScriptEngine::Debugger, on this project's own build
# of the engine. tools/test_editors.sh runs those tests.
set(debugger ${PROJECT_SOURCE_DIR}/tools/debugger)
add_executable(game game.cpp ${debugger}/debug_adapter.cpp ${debugger}/loopback.cpp ${debugger}/dap_session.cpp
                    ${debugger}/../protocol/messages.cpp)
set_target_properties(game PROPERTIES UNITY_BUILD ON)
target_compile_options(game PRIVATE -O0)
target_include_directories(game PRIVATE ${debugger})
target_link_libraries(game PRIVATE engine nlohmann_json::nlohmann_json Threads::Threads)
