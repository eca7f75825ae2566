include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_DATADIR}/cmake/devarray)
write_basic_package_version_file(devarray-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/devarray TYPE INCLUDE)
install(TARGETS devarray devarray_headers devarray_linalg EXPORT devarray-targets)
install(EXPORT devarray-targets NAMESPACE devarray:: DESTINATION ${package_directory})
install(FILES cmake/devarray-config.cmake cmake/devarray-functions.cmake
              ${PROJECT_BINARY_DIR}/devarray-config-version.cmake
        DESTINATION ${package_directory})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/devarray)
