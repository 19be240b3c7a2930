# The unit tests replay the kept inputs. run.sh builds the fuzzer itself, with Clang and the sanitizers.
set(targets daedalus.cpp sequence.cpp session.cpp signature.cpp stack.cpp)
target_sources(unit_tests PRIVATE ${targets})
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer entry.cpp ${targets})
  target_compile_definitions(fuzzer PRIVATE SCRIPTENGINE_KEEP_PRIVATE_MACROS)
  target_link_libraries(fuzzer PRIVATE engine -fsanitize=fuzzer)
endif()
