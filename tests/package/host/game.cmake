# The same host twice, whichever way ScriptEngine came: with the plain include, and with the engine compiled once.
add_executable(game main.cpp game.cpp)
target_link_libraries(game PRIVATE ScriptEngine::ScriptEngine)

# Half of it is a library that the project exports. BUILD_SHARED_LIBS makes that a shared one.
add_library(rules game.cpp)
target_link_libraries(rules PUBLIC ScriptEngine::Compiled)
install(TARGETS rules EXPORT Game ARCHIVE DESTINATION lib LIBRARY DESTINATION lib)
install(EXPORT Game DESTINATION lib/cmake/Game)
add_executable(compiled_game main.cpp)
target_link_libraries(compiled_game PRIVATE rules)
set_target_properties(rules compiled_game PROPERTIES EXCLUDE_FROM_ALL ON)
