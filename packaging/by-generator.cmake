# Beside what `cmake --install` gives, the tarball has its libraries and the Debian package a systemd unit.
list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
if(CPACK_GENERATOR STREQUAL DEB)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} vexform service /)
else()
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} vexform libraries /)
endif()
set(CPACK_MONOLITHIC_INSTALL ON)
