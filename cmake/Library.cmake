# vexform_library(NAME SOURCE...) makes the static library vexform::NAME from the current folder.
#
# Its headers are included as "vexform/FOLDER/FILE.h", through a link that only its dependents can
# see. So an include that goes against the direction of the dependencies does not compile.
function(vexform_library name)
  add_library(vexform_${name} STATIC ${ARGN})
  add_library(vexform::${name} ALIAS vexform_${name})

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/vexform/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/vexform/${folder} SYMBOLIC)
  target_include_directories(vexform_${name} PUBLIC ${root})
  target_compile_features(vexform_${name} PUBLIC cxx_std_23)
endfunction()
