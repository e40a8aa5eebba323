# The cuda engine's own sources, compiled as C++ against a fake runtime.

add_library(emulated_cuda STATIC ${VEXFORM_CUDA_SOURCES} copies.cpp device_heap.cpp runtime.cpp)
set_source_files_properties(${VEXFORM_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
target_include_directories(emulated_cuda BEFORE PUBLIC include .)
target_include_directories(emulated_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_TARGET_DIR}/include/cccl)
target_compile_definitions(emulated_cuda PUBLIC THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_compile_options(emulated_cuda PUBLIC -O1 -fno-strict-aliasing)
target_link_libraries(emulated_cuda PUBLIC vexform::kernels TBB::tbb)
if(VEXFORM_SANITIZE STREQUAL "thread")
  target_sources(emulated_cuda PRIVATE block_threads.cpp)
else()
  find_package(Boost CONFIG REQUIRED COMPONENTS context)
  target_sources(emulated_cuda PRIVATE block_fibers.cpp)
  target_link_libraries(emulated_cuda PUBLIC Boost::context)
endif()

add_executable(emulated_cuda_test failure_test.cpp stream_order_test.cpp)
target_link_libraries(emulated_cuda_test PRIVATE cuda_suite conformance emulated_cuda)

# Real threads are slow, and one small tuning is enough to show a race.
set(filter *)
if(VEXFORM_SANITIZE STREQUAL "thread")
  set(filter *AJobInUneven*/tiny:*Centroid*/tiny:*ThreadsShare*/tiny:*DrawingOnOnePixel*/tiny:*DrawingMany*/tiny:*Rewound*/tiny)
endif()
foreach(order lazy eager)
  add_test(NAME cuda_emulated_${order} COMMAND emulated_cuda_test --gtest_brief=1 --gtest_filter=${filter})
  # ASan's search for uses after a return cannot follow fibers, and takes twenty times as long.
  set_tests_properties(cuda_emulated_${order} PROPERTIES
    ENVIRONMENT "VEXFORM_EMULATOR_ORDER=${order};ASAN_OPTIONS=detect_stack_use_after_return=0")
endforeach()

if(NOT VEXFORM_SANITIZE)
  include(Mutations.cmake)
endif()

# The emulator's objects define everything that the linker would otherwise take from vexform_cuda.
add_executable(emulated_server $<TARGET_OBJECTS:vexform-server> $<TARGET_OBJECTS:emulated_cuda>)
target_link_libraries(emulated_server PRIVATE emulated_cuda $<TARGET_PROPERTY:vexform-server,LINK_LIBRARIES>)
vexform_python_test(cuda_emulated_server test_emulated_server.py)
set_property(TEST cuda_emulated_server APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=0)
