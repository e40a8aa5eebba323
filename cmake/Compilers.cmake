# Language standards and flags, for the host and the device.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "vexform needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. Name one in CXX.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_link_options(LINKER:--as-needed)  # Abseil names libatomic, which nothing uses and a small system lacks.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Most of a source's time would go to its headers, so several are compiled as one.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
endif()
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)  # It takes them for headers.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Every engine gives the same bits only if the compiler fuses nothing by itself.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-fno-semantic-interposition;-Wall;-Wextra;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;--compress-mode=size;-Xcompiler=-ffp-contract=off>")

if(VEXFORM_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${VEXFORM_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${VEXFORM_SANITIZE})
endif()

# nvcc cannot instrument device code, so a sanitized build takes only the toolkit's headers, for the
# tests that run the kernels on the CPU.
if(VEXFORM_CUDA)
  find_package(CUDAToolkit 13 QUIET)
endif()
if(VEXFORM_CUDA AND CUDAToolkit_FOUND AND NOT VEXFORM_SANITIZE)
  set(VEXFORM_HAS_CUDA ON)
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  if(NOT DEFINED ENV{CUDAHOSTCXX})
    find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-15 g++-14 g++-13 g++-12 g++)  # nvcc 13.0 rejects GCC 16.
  endif()
  # sm_86 could run the code of sm_80, but that is compiled for a fast FP64 unit.
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 89-real 90-real 100-real 120)
  endif()
  enable_language(CUDA)
  # The C++ compiler links everything. With the directories of nvcc's host compiler, it would find an older libstdc++.
  set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES "")
  set(CMAKE_CUDA_IMPLICIT_LINK_LIBRARIES "")
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)  # vexform_cuda links it by its path.
  set(CMAKE_CUDA_STANDARD 20)  # The newest that nvcc 13.0 knows, and so that of every header a .cu file includes.
else()
  set(VEXFORM_HAS_CUDA OFF)
  message(STATUS "Building without CUDA: the cpu and reference engines only")
endif()
