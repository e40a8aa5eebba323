# Apart, for benchmarks that need no gRPC.
vexform_library(workload workload.cpp)
target_link_libraries(vexform_workload PUBLIC vexform::core)

vexform_library(bench chart.cpp echo.cpp limits.cpp timing.cpp trial.cpp)
target_link_libraries(vexform_bench
  PUBLIC vexform::remote vexform::workload PRIVATE vexform::backends vexform::proto TBB::tbb)
