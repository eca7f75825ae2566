include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_DATADIR}/cmake/devarray)
write_basic_package_version_file(devarray-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME devarray)
install(DIRECTORY include/devarray TYPE INCLUDE)
# The tools are in no project's default build, so installing builds them.
install(CODE "execute_process(COMMAND [[${CMAKE_COMMAND}]] --build [[${CMAKE_BINARY_DIR}]]
  --config [[$<CONFIG>]] --target devarray_tools COMMAND_ERROR_IS_FATAL ANY)")
install(TARGETS devarray devarray_headers devarray_linalg devarray_fft devarray_npz devarray_mpi
                devarray-sim devarray-sim-check devarray-sim-profile EXPORT devarray-targets)
install(EXPORT devarray-targets NAMESPACE devarray:: DESTINATION ${package_directory})
install(FILES cmake/devarray-config.cmake cmake/devarray-functions.cmake
              ${PROJECT_BINARY_DIR}/devarray-config-version.cmake
        DESTINATION ${package_directory})
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/devarray)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/devarray PATTERN __pycache__ EXCLUDE)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME Unspecified)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_SKIP_INSTALL_ALL_DEPENDENCY ON)  # The package needs none of the examples or tests.
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME devarray-${PROJECT_VERSION})
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} devarray devarray /)  # Not a fetched library.
  include(CPack)
endif()
