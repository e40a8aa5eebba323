add_subdirectory(formats)
add_subdirectory(remote)
add_subdirectory(pictures)
add_subdirectory(cli)
