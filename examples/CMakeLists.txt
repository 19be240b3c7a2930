# An example is a folder with main.cpp, its scripts, and expected.txt with what it prints. It runs in its folder.
# Given the argument "interpreter" it interprets, and the tests run it both ways.
function(add_example name)
  add_executable(example_${name} ${name}/main.cpp)
  target_include_directories(example_${name} PRIVATE .)
  target_link_libraries(example_${name} PRIVATE engine ${ARGN})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  if(NOT SCRIPTENGINE_TESTS)
    set_target_properties(example_${name} PROPERTIES EXCLUDE_FROM_ALL TRUE)
    return()
  endif()
  foreach(backend jit interpreter)
    set(command ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:example_${name}> ${backend})
    add_test(NAME example.${name}.${backend} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${name}
             COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command}" -DEXPECTED=expected.txt
                     -P ${PROJECT_SOURCE_DIR}/tools/cmake/check_output.cmake)
  endforeach()
endfunction()

add_example(settings)
add_example(cut_scene)
if(WIN32)
  add_example(kernel32)
endif()
if(SCRIPTENGINE_TESTS AND SCRIPTENGINE_SYSTEM_LIBRARIES)
  add_example(c_libraries z sqlite3)
  add_example(triangle OSMesa z)
endif()
