# The package is put together in BUILD/python, where it can be imported.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
file(GLOB licence ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
set(NANOBIND_LICENCE ${licence} CACHE INTERNAL "")

nanobind_add_module(vexform_python NB_SUPPRESS_WARNINGS NOMINSIZE
  any_engine.cpp arrays.cpp batches.cpp bindings.cpp files.cpp module.cpp motions.cpp operands.cpp options.cpp
  reading.cpp residents.cpp view.cpp gil.cpp)
set(package ${PROJECT_BINARY_DIR}/python/vexform)
set_target_properties(vexform_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(vexform_python PRIVATE vexform::cli vexform::backends vexform::proto)
# Other modules in the process have their own CUDA runtime, Protobuf and the like.
target_link_options(vexform_python PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB sources CONFIGURE_DEPENDS vexform/*.py vexform/*.pyi vexform/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
