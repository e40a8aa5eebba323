vexform_library(kernels
  compute_backend.cpp host_backend.cpp matrix_provider.cpp verifying_engine.cpp
  common/cull_params.cpp common/transform_params.cpp
  cpu/cpu_backend.cpp cpu/rasterizer.cpp cpu/simd.cpp
  engine/auto_engine.cpp engine/backend_engine.cpp engine/batch_transform.cpp engine/buffer_builder.cpp
  engine/buffer_operations.cpp engine/cost_model.cpp engine/local_engine.cpp engine/resolved_batch.cpp engine/store.cpp
  engine/stream_ordered.cpp engine/verifying_buffer.cpp
  reference/reference_backend.cpp)
target_link_libraries(vexform_kernels PUBLIC vexform::core PRIVATE glm::glm hwy::hwy TBB::tbb)

# These targets cannot fuse a multiply-add, or have vectors of no fixed size.
set(disabled "(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
if(VEXFORM_SANITIZE)
  # Elsewhere, optimising takes longer than it saves the tests.
  target_compile_options(vexform_kernels PRIVATE -O1)
  # Instrumenting a target takes a minute, which is wasted on one that cannot run here.
  file(STRINGS /proc/cpuinfo wide_vectors REGEX avx512vl)
  if(NOT wide_vectors)
    string(REPLACE "(" "(HWY_AVX3|" disabled ${disabled})
  endif()
endif()
set_source_files_properties(cpu/simd.cpp PROPERTIES
  COMPILE_DEFINITIONS HWY_DISABLED_TARGETS=${disabled} SKIP_UNITY_BUILD_INCLUSION ON)
set(VEXFORM_DISABLED_SIMD_TARGETS ${disabled} PARENT_SCOPE)

# The cuda engine is a library of its own, so that tests can link these sources compiled for the CPU.
set(sources cuda_backend.cpp cuda_engine.cpp cuda_resources.cpp device.cpp kernel_params.cpp pipeline.cpp
  cull.cu for_each.cu measure.cu rasterize.cu transform.cu transform_packed.cu)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/cuda/)
set(VEXFORM_CUDA_SOURCES ${sources} PARENT_SCOPE)
if(VEXFORM_HAS_CUDA)
  add_library(vexform_cuda STATIC ${sources})
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # Their headers are the least of it.
  target_link_libraries(vexform_cuda PUBLIC CUDA::cudart_static PRIVATE TBB::tbb)
else()
  add_library(vexform_cuda STATIC cuda/cuda_stub.cpp)
endif()
target_link_libraries(vexform_cuda PUBLIC vexform::kernels)

# Every engine in this process, and the choice between them.
add_library(vexform_backends STATIC backends.cpp)
add_library(vexform::backends ALIAS vexform_backends)
target_link_libraries(vexform_backends PUBLIC vexform_cuda)
