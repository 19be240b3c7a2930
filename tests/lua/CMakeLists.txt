# The value stack against the real Lua: 5.1 for the stack and environments, 5.2 for metamethods and the collector.
find_package(PkgConfig REQUIRED)
foreach(version 5.1 5.2)
  pkg_check_modules(lua${version} REQUIRED IMPORTED_TARGET lua${version})
  add_executable(against_lua${version} against_lua.cpp)
  target_compile_definitions(against_lua${version} PRIVATE SCRIPTENGINE_KEEP_PRIVATE_MACROS)
  target_link_libraries(against_lua${version} PRIVATE engine PkgConfig::lua${version})
  add_test(NAME against_lua${version} COMMAND against_lua${version} 100000)
endforeach()
