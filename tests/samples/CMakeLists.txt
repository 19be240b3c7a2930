# Builds and runs the samples of README.md and docs/. tools/samples.py says how they are marked.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(cutter ${PROJECT_SOURCE_DIR}/tools/samples.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} ${cutter})
execute_process(COMMAND ${Python3_EXECUTABLE} ${cutter} ${CMAKE_CURRENT_BINARY_DIR} ${pages} COMMAND_ERROR_IS_FATAL ANY)
include(${CMAKE_CURRENT_BINARY_DIR}/samples.cmake)
