vexform_library(pictures depth.cpp picture.cpp png.cpp preview.cpp shading.cpp)
target_include_directories(vexform_pictures SYSTEM PRIVATE ${STB_INCLUDE})
target_link_libraries(vexform_pictures PUBLIC vexform::formats PRIVATE glm::glm PNG::PNG)
