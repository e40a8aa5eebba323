vexform_library(cli
  arguments.cpp batch_command.cpp bench_command.cpp command_line.cpp commands.cpp completion.cpp picture_commands.cpp
  progress_bar.cpp session.cpp wording.cpp)
target_link_libraries(vexform_cli PUBLIC vexform::batch vexform::bench vexform::pictures PRIVATE vexform::backends CLI11::CLI11)

add_executable(vexform main.cpp)
set_target_properties(vexform PROPERTIES STATIC_GRPC ON)
target_link_libraries(vexform PRIVATE vexform::cli)
