add_library(conformance OBJECT conformance.cpp resident_conformance.cpp stream_ordered_conformance.cpp
  generated_buffers.cpp)
target_link_libraries(conformance PUBLIC vexform::kernels GTest::gtest_main)

vexform_test(kernels_test
  auto_test.cpp cpu_test.cpp reference_test.cpp cull_raster_test.cpp float32_arithmetic_test.cpp
  float_bits_test.cpp store_test.cpp verifying_test.cpp)
target_link_libraries(kernels_test PRIVATE conformance vexform::backends glm::glm hwy::hwy TBB::tbb)
target_compile_definitions(kernels_test PRIVATE "HWY_DISABLED_TARGETS=${VEXFORM_DISABLED_SIMD_TARGETS}")

if(NOT CUDAToolkit_FOUND)
  return()
endif()

add_library(cuda_suite OBJECT cuda_test.cpp)
target_include_directories(cuda_suite SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda_suite PUBLIC conformance)
add_subdirectory(emulator)

if(VEXFORM_HAS_CUDA)
  vexform_test(gpu_test)
  target_link_libraries(gpu_test PRIVATE cuda_suite conformance vexform_cuda)

  add_library(fp64_probes STATIC fp64_probes.cu)
  set_target_properties(fp64_probes PROPERTIES CUDA_ARCHITECTURES 89-real)
  target_link_libraries(fp64_probes PRIVATE vexform::kernels)
  vexform_python_test(cuda_compiled test_compiled_kernels.py)
  string(JOIN , architectures ${CMAKE_CUDA_ARCHITECTURES})
  set_property(TEST cuda_compiled APPEND PROPERTY ENVIRONMENT VEXFORM_ARCHITECTURES=${architectures})
endif()
