# The unit tests are the files named *_test.cpp, and the helpers that are listed here.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
set(helpers main.cpp host.cpp script_files.cpp daedalus/generator.cpp daedalus/edition2/generator.cpp
            daedalus/program.cpp daedalus/tasks/generator.cpp ir/rig.cpp sequence/library.cpp callees.cpp)
if(NOT SCRIPTENGINE_WHOLE_SUITE)
  # A processor, system or standard library can affect the tests in these folders, and those with these words in their
  # file's name.
  set(folders "binding|conformance|interpreter|ir|jit|values")
  set(words "files|generated|limits|number|scripts|threads")
  list(FILTER test_sources INCLUDE REGEX "^(${folders})/|/[a-z_]*(${words})[a-z_]*_test.cpp$")
endif()
if(SCRIPTENGINE_WHOLE_SUITE)
  list(APPEND helpers daedalus/host_types/world.cpp)
endif()
add_executable(unit_tests ${helpers} ${test_sources})
target_precompile_headers(unit_tests PRIVATE host.h)
set_source_files_properties(main.cpp host.cpp callees.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON) # They have other flags.
find_path(doctest_folder doctest/doctest.h REQUIRED) # Debian's CMake package would give MinGW all of /usr/include.
target_include_directories(unit_tests SYSTEM PRIVATE ${doctest_folder})
find_package(Python3 REQUIRED)
add_custom_command(OUTPUT callees.cpp DEPENDS conformance/generate.py
                   COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/conformance/generate.py callees.cpp)
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "-fsanitize=address")
  set_source_files_properties(host.cpp PROPERTIES COMPILE_DEFINITIONS SCRIPTENGINE_SANITIZED)
endif()
set_source_files_properties(callees.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  # Optimising the tests takes far longer than running them. It matters only to the thunks that the host's code holds.
  set(optimised ${test_sources})
  list(FILTER optimised INCLUDE REGEX "^conformance/")
  target_compile_options(unit_tests PRIVATE -O0)
  set_source_files_properties(${optimised} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
endif()
# The linker keeps the first copy of an inline function, and the engine's is the optimised one.
target_link_options(unit_tests PRIVATE $<TARGET_OBJECTS:engine>)
target_link_options(unit_tests PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--wrap=mprotect>) # For jit/pages_test.cpp.
target_include_directories(unit_tests PRIVATE .)
target_compile_definitions(unit_tests PRIVATE SCRIPTENGINE_KEEP_PRIVATE_MACROS DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(unit_tests PRIVATE engine Threads::Threads)
if(SCRIPTENGINE_WHOLE_SUITE)
  target_link_libraries(unit_tests PRIVATE api_reader)
endif()
# In two halves, which run side by side.
add_test(NAME unit.jit COMMAND unit_tests "--test-case=*[jit]" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME unit.others COMMAND unit_tests "--test-case-exclude=*[jit]" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# The part of them that is worth building again for ThreadSanitizer.
list(FILTER test_sources INCLUDE REGEX "threads_test.cpp$")
add_executable(thread_tests EXCLUDE_FROM_ALL main.cpp host.cpp ${test_sources})
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS LINK_LIBRARIES)
  get_target_property(value unit_tests ${property})
  set_target_properties(thread_tests PROPERTIES ${property} "${value}")
endforeach()

if(TARGET scriptengine)
  add_test(NAME runner COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/runner/commands.py
                               ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:scriptengine>)
endif()
if(SCRIPTENGINE_EDITOR_TOOLS)
  add_subdirectory(editors)
endif()
add_subdirectory(programs)
add_subdirectory(fuzz)
add_subdirectory(released)
if(SCRIPTENGINE_WHOLE_SUITE)
  add_subdirectory(samples)
  add_subdirectory(lua)
endif()
