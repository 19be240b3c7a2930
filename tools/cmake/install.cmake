# Installs the header, the runner, the CMake package and the pkg-config file. The tree can be moved afterwards.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/ScriptEngine)
write_basic_package_version_file(ScriptEngineConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

# pkg-config cannot look for asmjit later, so its file has the JIT if this build has.
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(SCRIPTENGINE_HAS_JIT)
  set(pc_flags -DSCRIPTENGINE_JIT)
  set(pc_libraries -lasmjit)
endif()
configure_file(tools/cmake/scriptengine.pc.in scriptengine.pc @ONLY)

install(FILES ScriptEngine.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(TARGET scriptengine)
  install(TARGETS scriptengine)
endif()
install(TARGETS ScriptEngine EXPORT ScriptEngineTargets)
install(EXPORT ScriptEngineTargets NAMESPACE ScriptEngine:: DESTINATION ${package_folder})
install(FILES tools/cmake/ScriptEngineConfig.cmake tools/cmake/ScriptEngineBackend.cmake
              ${PROJECT_BINARY_DIR}/ScriptEngineConfigVersion.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/scriptengine.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
