# Tests that need a process of their own. Each passes by exiting with 0.

# Runs a program once for each back end, which it reads from BACKEND in its environment.
function(add_program_tests program)
  foreach(backend jit interpreter)
    add_test(NAME ${program}.${backend} COMMAND ${program})
    set_tests_properties(${program}.${backend} PROPERTIES ENVIRONMENT BACKEND=${backend})
  endforeach()
endfunction()

# Each file named *_program.cpp is a whole program. It may use what only Linux has, so other targets leave it out.
if(SCRIPTENGINE_WHOLE_SUITE)
  file(GLOB program_sources CONFIGURE_DEPENDS *_program.cpp)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(program_sources backtrace_program.cpp) # Each processor has unwind records of its own.
endif()
foreach(source ${program_sources})
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE engine Threads::Threads ${CMAKE_DL_LIBS})
  add_program_tests(${program})
endforeach()

# The global engine, from static initialisers and destructors, in both link orders.
add_library(global_early OBJECT global_early.cpp)
add_library(global_main OBJECT global_main.cpp)
target_link_libraries(global_early PUBLIC engine)
target_link_libraries(global_main PUBLIC engine)
add_executable(global_early_first $<TARGET_OBJECTS:global_early> $<TARGET_OBJECTS:global_main>)
add_executable(global_main_first $<TARGET_OBJECTS:global_main> $<TARGET_OBJECTS:global_early>)
foreach(program global_early_first global_main_first)
  target_link_libraries(${program} PRIVATE engine)
  add_program_tests(${program})
endforeach()

# A locale with a decimal comma. Windows has one; elsewhere the build makes it.
add_executable(decimal_comma decimal_comma.cpp)
target_link_libraries(decimal_comma PRIVATE engine)
if(WIN32)
  add_test(NAME decimal_comma COMMAND decimal_comma German)
else()
  add_custom_command(OUTPUT de_DE/LC_NUMERIC COMMAND localedef -i de_DE -f ISO-8859-1 ./de_DE)
  target_sources(decimal_comma PRIVATE de_DE/LC_NUMERIC)
  add_test(NAME decimal_comma COMMAND decimal_comma de_DE)
  set_tests_properties(decimal_comma PROPERTIES ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})
endif()
