# Nothing goes in the library folder, but with no language enabled GNUInstallDirs warns that it cannot choose one.
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Not used: there is no library file") # CMake 4 looks only in the cache
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/wavesort")
configure_package_config_file(cmake/wavesort-config.cmake.in package/wavesort-config.cmake
  INSTALL_DESTINATION "${package_dir}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR
  NO_SET_AND_CHECK_MACRO)
# Before 1.0, a minor version may break its users.
write_basic_package_version_file(package/wavesort-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/wavesort TYPE INCLUDE)
# In a folder of its own, where it cannot hide the real HIP's headers.
install(DIRECTORY emulator/include/hip DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/wavesort-emulator")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/wavesort")
install(FILES
  cmake/wavesort-targets.cmake
  "${PROJECT_BINARY_DIR}/package/wavesort-config.cmake"
  "${PROJECT_BINARY_DIR}/package/wavesort-config-version.cmake"
  DESTINATION "${package_dir}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "wavesort-${PROJECT_VERSION}")
  set(CPACK_PACKAGE_VENDOR wavesort)
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
