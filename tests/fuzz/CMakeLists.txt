# Every build knows these targets, so that they are linted. Only Clang's sanitized build can run them.

if(VEXFORM_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(fuzzing ON)
  foreach(library core formats proto server)
    target_compile_options(vexform_${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  vexform_python_test(fuzz test_fuzz.py)
  set_tests_properties(fuzz PROPERTIES TIMEOUT 0)
endif()

function(fuzzer name)
  if(fuzzing)
    add_executable(${name} ${name}.cpp)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  endif()
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

fuzzer(chain_fuzzer vexform::core GTest::gtest)
fuzzer(file_fuzzer vexform::formats vexform::kernels GTest::gtest)
fuzzer(request_fuzzer vexform::server vexform::proto)
