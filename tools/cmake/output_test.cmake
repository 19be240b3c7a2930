# Tests that run a whole program and compare what it prints. Each function's KIND starts the names of what it adds.

# add_output_test(NAME FOLDER EXPECTED TARGET [ARGUMENT...]) runs a program in a folder and compares what it prints.
function(add_output_test name folder expected target)
  set(command ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${target}> ${ARGN})
  add_test(NAME ${name} WORKING_DIRECTORY ${folder}
           COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command}" -DEXPECTED=${expected}
                   -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_output.cmake)
endfunction()

# add_example(KIND FOLDER [LIBRARY...] [ARGUMENTS ARGUMENT...]). An example is a folder with main.cpp, its scripts, and
# expected.txt with what it prints. It runs in its folder, on the back end that its first argument names.
function(add_example kind folder)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" ARGUMENTS)
  cmake_path(ABSOLUTE_PATH folder)
  cmake_path(GET folder FILENAME name)
  add_executable(${kind}_${name} ${folder}/main.cpp)
  target_include_directories(${kind}_${name} PRIVATE ${folder}/..)
  target_link_libraries(${kind}_${name} PRIVATE engine ${given_UNPARSED_ARGUMENTS})
  set_target_properties(${kind}_${name} PROPERTIES OUTPUT_NAME ${name})
  foreach(backend jit interpreter)
    add_output_test(${kind}.${name}.${backend} ${folder} expected.txt ${kind}_${name} ${backend} ${given_ARGUMENTS})
  endforeach()
endfunction()

# add_sample(KIND PATH HAS_OUTPUT). A sample is a C++ program or a script. What it prints is in the .txt file beside it.
function(add_sample kind path has_output)
  cmake_path(ABSOLUTE_PATH path)
  cmake_path(GET path STEM name)
  cmake_path(GET path PARENT_PATH folder)
  if(path MATCHES "cpp$")
    add_executable(${kind}_${name} ${path})
    target_link_libraries(${kind}_${name} PRIVATE engine Threads::Threads)
    target_compile_options(${kind}_${name} PRIVATE -O0)
    if(has_output)
      add_output_test(${kind}.${name} ${folder} ${name}.txt ${kind}_${name})
    else()
      add_test(NAME ${kind}.${name} COMMAND ${kind}_${name} WORKING_DIRECTORY ${folder})
    endif()
  elseif(has_output)
    foreach(backend jit interpreter)
      add_output_test(${kind}.${name}.${backend} ${folder} ${name}.txt scriptengine run --backend ${backend} ${path})
    endforeach()
  else()
    add_test(NAME ${kind}.${name} COMMAND scriptengine check ${path})
  endif()
endfunction()
