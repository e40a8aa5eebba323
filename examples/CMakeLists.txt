foreach(name lidar scene)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE vexform::backends vexform::pictures vexform::remote)
endforeach()
