# Installs the header, the CMake package and the pkg-config file. The tree can be moved afterwards.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder cmake/ScriptEngine)
file(RELATIVE_PATH package_to_headers ${CMAKE_INSTALL_FULL_DATADIR}/${package_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(tools/cmake/ScriptEngineConfig.cmake.in package/ScriptEngineConfig.cmake @ONLY)
write_basic_package_version_file(package/ScriptEngineConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

# pkg-config cannot look for asmjit later, so its file has the JIT if this build has.
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_flags "")
set(pc_libraries "")
if(SCRIPTENGINE_HAS_JIT)
  set(pc_flags -DSCRIPTENGINE_JIT)
  set(pc_libraries -lasmjit)
  # Without this macro, asmjit's headers on Windows ask for a DLL.
  get_target_property(asmjit_type asmjit::asmjit TYPE)
  if(NOT asmjit_type STREQUAL "SHARED_LIBRARY")
    string(APPEND pc_flags " -DASMJIT_STATIC")
  endif()
endif()
configure_file(tools/cmake/scriptengine.pc.in scriptengine.pc @ONLY)

install(FILES ScriptEngine.h tools/debugger/ScriptEngineDebugger.h TYPE INCLUDE)
install(DIRECTORY tools/protocol tools/debugger DESTINATION ${CMAKE_INSTALL_DATADIR}/${package_folder}
        PATTERN dap_command.cpp EXCLUDE PATTERN ScriptEngineDebugger.h EXCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/ScriptEngine)
install(FILES ${PROJECT_BINARY_DIR}/package/ScriptEngineConfig.cmake
              ${PROJECT_BINARY_DIR}/package/ScriptEngineConfigVersion.cmake tools/cmake/ScriptEngineTargets.cmake
              tools/implementation.cpp DESTINATION ${CMAKE_INSTALL_DATADIR}/${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/scriptengine.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
