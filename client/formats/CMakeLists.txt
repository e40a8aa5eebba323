file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/las/(laszip|laz_..coder|no_laz)\\.cpp$")
vexform_library(formats ${sources})
target_link_libraries(vexform_formats
  PUBLIC vexform::core
  PRIVATE ${DRACO} Eigen3::Eigen FastFloat::fast_float glm::glm meshoptimizer::meshoptimizer nlohmann_json::nlohmann_json
    ${LZF} OpenSSL::Crypto Threads::Threads)

if(LASZIP AND LASZIP_INCLUDE)
  target_sources(vexform_formats PRIVATE las/laszip.cpp las/laz_decoder.cpp las/laz_encoder.cpp)
  target_include_directories(vexform_formats SYSTEM PRIVATE ${LASZIP_INCLUDE})
  target_link_libraries(vexform_formats PRIVATE ${LASZIP})
else()
  target_sources(vexform_formats PRIVATE las/no_laz.cpp)
endif()
