# What `cmake --install`, CPack and a wheel hold.

set(programs vexform vexform-server)
if(LASZIP)
  cmake_path(GET LASZIP PARENT_PATH laszip_folder)
endif()

# install_licences(FOLDER "PROGRAM..." OPTION...), where Debian's packages say what they are.
find_program(DPKG_QUERY dpkg-query)
function(install_licences folder programs)
  if(DPKG_QUERY)
    install(CODE "execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gather-licences \$ENV{DESTDIR}${folder} ${programs}
      COMMAND_ERROR_IS_FATAL ANY)" ${ARGN})
  endif()
endfunction()

if(SKBUILD)
  # Python may have loaded an older C++ runtime already.
  foreach(target IN LISTS programs ITEMS vexform_python)
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
  endforeach()
  install_licences(${SKBUILD_METADATA_DIR}/licenses "$<TARGET_FILE:vexform_python> $<TARGET_FILE:vexform-server>")
  install(FILES ${NANOBIND_LICENCE} DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME nanobind)
  set_target_properties(vexform_python ${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH "${laszip_folder}")
  install(TARGETS vexform_python LIBRARY DESTINATION vexform)
  install(TARGETS ${programs} RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

# One shared library of everything, so that its users need none of what it was built from but fmt's headers.
set(parts core kernels cuda backends proto remote formats batch pictures)
list(TRANSFORM parts PREPEND vexform_)
add_library(vexform_shared SHARED)
add_library(vexform::vexform ALIAS vexform_shared)
foreach(part IN LISTS parts)
  target_sources(vexform_shared PRIVATE $<TARGET_OBJECTS:${part}>)
  target_include_directories(vexform_shared INTERFACE $<BUILD_INTERFACE:$<TARGET_PROPERTY:${part},INTERFACE_INCLUDE_DIRECTORIES>>)
endforeach()
target_link_libraries(vexform_shared PRIVATE ${parts} PUBLIC fmt::fmt)
target_link_options(vexform_shared PRIVATE LINKER:--exclude-libs,ALL)
target_compile_features(vexform_shared PUBLIC cxx_std_23)
set_target_properties(vexform_shared PROPERTIES OUTPUT_NAME vexform EXPORT_NAME vexform LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Libraries that come along lie in lib/vexform. An RPATH, unlike a RUNPATH, also serves what they load.
set_target_properties(${programs} vexform_shared PROPERTIES INSTALL_RPATH $ORIGIN/../lib/vexform)
foreach(target IN LISTS programs ITEMS vexform_shared)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

install(TARGETS ${programs} RUNTIME DESTINATION bin)
install(TARGETS vexform_shared EXPORT vexform LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT vexform NAMESPACE vexform:: FILE vexform-targets.cmake DESTINATION lib/cmake/vexform)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(vexform-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES vexform-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/vexform-config-version.cmake DESTINATION lib/cmake/vexform)

foreach(folder core kernels client/remote client/formats client/batch client/pictures)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/ DESTINATION include/vexform/${folder} FILES_MATCHING PATTERN *.h)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/vexform DESTINATION include FILES_MATCHING PATTERN *.proto)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/packaging/deploy DESTINATION share/doc/vexform)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION share/doc/vexform)
install(FILES vexform.bash RENAME vexform DESTINATION share/bash-completion/completions)

if(LASZIP AND NOT laszip_folder MATCHES "^/usr")
  file(GLOB laszip_files ${laszip_folder}/liblaszip.so.*)
  install(FILES ${laszip_files} DESTINATION lib/vexform)
endif()

# So does the compiler's C++ runtime, unless it is the system's.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REAL_PATH ${runtime} runtime)
if(NOT runtime MATCHES "^/usr/lib")
  install(FILES ${runtime} DESTINATION lib/vexform RENAME libstdc++.so.6)
endif()

set(licences \${CMAKE_INSTALL_PREFIX}/share/doc/vexform/licences)
install_licences(${licences} "")
install_licences(${licences} "$<TARGET_FILE:vexform_shared> $<TARGET_FILE:vexform-server>" COMPONENT libraries EXCLUDE_FROM_ALL)

# For the tarball: every other library but the C runtime.
install(CODE "
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES $<TARGET_FILE:vexform> $<TARGET_FILE:vexform-server>
    LIBRARIES $<TARGET_FILE:vexform_shared> RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES \"^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc[+]+)[.]so)\")
  file(INSTALL \${libraries} DESTINATION \${CMAKE_INSTALL_PREFIX}/lib/vexform FOLLOW_SYMLINK_CHAIN)"
  COMPONENT libraries EXCLUDE_FROM_ALL)
install(FILES deploy/vexform-server.service DESTINATION lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Chains of transforms on very large meshes and point clouds")
set(CPACK_PACKAGE_DESCRIPTION "A gRPC server, a command and a C++ library.")
set(CPACK_PACKAGE_CONTACT "The vexform project")
set(CPACK_PACKAGE_FILE_NAME vexform-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/by-generator.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libfmt-dev)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
