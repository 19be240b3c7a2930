# The game that tools/test_editors.sh attaches to.
add_executable(game game.cpp)
target_link_libraries(game PRIVATE debug_adapter)
