find_package(benchmark REQUIRED)
find_package(Eigen3 REQUIRED)
find_path(OPENCV_INCLUDE opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)

# The peers get every advantage: this processor's instructions, and multiply-adds fused at will.
add_library(peers STATIC peers.cpp)
target_compile_options(peers PRIVATE -march=native -ffp-contract=fast)
target_include_directories(peers SYSTEM PRIVATE ${OPENCV_INCLUDE})
target_link_libraries(peers PRIVATE vexform::core glm::glm Eigen3::Eigen ${OPENCV_CORE})

add_executable(memory_bench memory_bench.cpp)
target_link_libraries(memory_bench PRIVATE peers vexform::backends vexform::workload benchmark::benchmark TBB::tbb)

add_executable(resident_bench resident_bench.cpp)
target_link_libraries(resident_bench PRIVATE vexform::backends vexform::bench benchmark::benchmark)

add_executable(wide_bench wide_bench.cpp)
target_link_libraries(wide_bench PRIVATE vexform::backends vexform::bench benchmark::benchmark TBB::tbb)

add_executable(wire_bench wire_bench.cpp)
target_link_libraries(wire_bench PRIVATE vexform::backends vexform::bench vexform::proto benchmark::benchmark)

add_executable(echo_server echo_server.cpp)
set_target_properties(echo_server PROPERTIES STATIC_GRPC ON)  # As vexform-server is.
target_link_libraries(echo_server PRIVATE vexform::bench vexform::proto)

add_executable(delay_line delay_line.cpp)
target_link_libraries(delay_line PRIVATE vexform::core)

if(VEXFORM_HAS_CUDA)
  add_library(gpu_benchmarks OBJECT gpu/gpu_bench.cpp)
  target_include_directories(gpu_benchmarks SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(gpu_benchmarks PUBLIC vexform::kernels vexform::workload benchmark::benchmark)
  add_executable(gpu_bench)
  target_link_libraries(gpu_bench PRIVATE gpu_benchmarks vexform_cuda)
endif()

if(VEXFORM_HAS_CUDA AND VEXFORM_TESTS)
  # Shows without a GPU that every benchmark runs to completion. The figures are discarded.
  add_executable(emulated_gpu_bench)
  target_link_libraries(emulated_gpu_bench PRIVATE gpu_benchmarks emulated_cuda)
  add_test(NAME gpu_bench_runs COMMAND sh -c
    "VEXFORM_GPU_POINTS=3000 $<TARGET_FILE:emulated_gpu_bench> --benchmark_min_time=0.0001 >/dev/null")
endif()
