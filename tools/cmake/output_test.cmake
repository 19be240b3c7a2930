# add_output_test(NAME FOLDER EXPECTED TARGET [ARGUMENT...]) runs a program in a folder and compares what it prints.
function(add_output_test name folder expected target)
  set(command ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${target}> ${ARGN})
  add_test(NAME ${name} WORKING_DIRECTORY ${folder}
           COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command}" -DEXPECTED=${expected}
                   -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_output.cmake)
endfunction()
