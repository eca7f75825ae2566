include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_DATADIR}/cmake/devarray)
write_basic_package_version_file(devarray-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME devarray)
install(DIRECTORY include/devarray TYPE INCLUDE)
install(TARGETS devarray devarray_headers devarray_linalg devarray_mpi EXPORT devarray-targets)
install(EXPORT devarray-targets NAMESPACE devarray:: DESTINATION ${package_directory})
install(FILES cmake/devarray-config.cmake cmake/devarray-functions.cmake
              ${PROJECT_BINARY_DIR}/devarray-config-version.cmake
        DESTINATION ${package_directory})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/devarray)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME Unspecified)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_SKIP_INSTALL_ALL_DEPENDENCY ON)  # The package is headers: it needs nothing built.
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME devarray-${PROJECT_VERSION})
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} devarray devarray /)  # Not a fetched library.
  include(CPack)
endif()
