# Mutation tests, which show that the emulated suite can fail. Each builds the engine with one line changed, and
# passes only if the suite then fails in one of the two stream orders.

set_source_files_properties(${PROJECT_SOURCE_DIR}/kernels/cuda/pipeline.cpp ${PROJECT_SOURCE_DIR}/kernels/cuda/transform.cu
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # So that each can be replaced.

function(add_mutation_test name file original_text mutated_text)
  set(original ${PROJECT_SOURCE_DIR}/kernels/cuda/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} text)
  string(FIND "${text}" "${original_text}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "The mutation ${name} no longer matches ${file}")
  endif()
  string(REPLACE "${original_text}" "${mutated_text}" text "${text}")

  # A mutated header is first on the include path. The linker takes this object before the library's.
  set(root ${CMAKE_CURRENT_BINARY_DIR}/mutants/${name})
  set(source ${root}/vexform/kernels/cuda/${file})
  file(CONFIGURE OUTPUT ${source} CONTENT "${text}" @ONLY)
  if(file MATCHES "\\.cuh$")
    set(source ${PROJECT_SOURCE_DIR}/kernels/cuda/transform.cu)
  endif()
  add_executable(mutant_${name} ${source})
  set_target_properties(mutant_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${root} EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(mutant_${name} BEFORE PRIVATE ${root} include)
  target_compile_options(mutant_${name} PRIVATE -w)
  target_link_libraries(mutant_${name} PRIVATE cuda_suite conformance emulated_cuda)

  set(suite "$<TARGET_FILE:mutant_${name}> --gtest_brief=1 --gtest_fail_fast --gtest_filter=*Edge*/tiny:*Edge*/device")
  add_test(NAME cuda_catches_${name} COMMAND sh -fc
    "ulimit -c 0 && $<TARGET_FILE:mutant_${name}> --gtest_list_tests >/dev/null &&
     ! (VEXFORM_EMULATOR_ORDER=lazy ${suite} && VEXFORM_EMULATOR_ORDER=eager ${suite})")
endfunction()

add_mutation_test(kernel_before_upload pipeline.cpp "order_after(slot.upload.end, kernel_stream_);" "")
add_mutation_test(download_before_kernel pipeline.cpp "order_after(slot.kernel.end, download_stream_);" "")
add_mutation_test(slot_reused_early pipeline.cpp "completed_count_ == slots_.size()" "completed_count_ > slots_.size()")
add_mutation_test(overrun_tail tiles.cuh "if (tail + threadIdx.x < size)" "if (tail + threadIdx.x <= size)")
add_mutation_test(missing_barrier tiles.cuh "__syncthreads();  // The tile is computed." "")
add_mutation_test(tile_used_early tiles.cuh "__pipeline_wait_prior(0)" "__pipeline_wait_prior(1)")
