find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
set(VEXFORM_PYTHON ${PROJECT_SOURCE_DIR}/build/venv/bin/python CACHE FILEPATH
  "A Python with the packages of tests/requirements.txt")

# Real files that the project does not hold. Tests that need them skip if they are absent.
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH outside)
set(VEXFORM_SAMPLES ${outside}/shared CACHE PATH "A folder with data/ and chain-cases.json")

set(environment
  "RC_PARAMS=seed=1 max_success=300"
  VEXFORM_SAMPLES=${VEXFORM_SAMPLES}
  VEXFORM_BUILD=${PROJECT_BINARY_DIR}
  PYTHONDONTWRITEBYTECODE=1)

# The tests take far longer to compile than to run.
if(VEXFORM_SANITIZE)
  list(APPEND environment VEXFORM_SANITIZED=1 TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/tsan.supp
    LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/lsan.supp)
else()
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)
endif()

function(vexform_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gtest_main rapidcheck)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

function(vexform_python_test name)
  add_test(NAME ${name} COMMAND ${VEXFORM_PYTHON} -m pytest -q -rs -p no:cacheprovider ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(fuzz)
if(VEXFORM_PYTHON_PACKAGE)
  add_subdirectory(python)
endif()
