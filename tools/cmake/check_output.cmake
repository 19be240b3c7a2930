# cmake -D "COMMAND=program;argument" -D EXPECTED=file -P check_output.cmake
# Fails unless the command succeeds and prints exactly what the file holds.
execute_process(COMMAND ${COMMAND} OUTPUT_VARIABLE printed RESULT_VARIABLE status)
file(READ ${EXPECTED} expected)
string(REPLACE "\r\n" "\n" printed "${printed}")
if(NOT status EQUAL 0 OR NOT printed STREQUAL expected)
  message(FATAL_ERROR "${COMMAND} ended with ${status} and printed:\n${printed}\nExpected:\n${expected}")
endif()
