vexform_library(core
  chain/chain.cpp chain/compose.cpp chain/matrix_file.cpp chain/parse.cpp chain/tokenizer.cpp
  chain/step_matrix.cpp chain/steps.cpp
  resident/batch.cpp resident/depth_image.cpp resident/resident_buffer.cpp
  chunk.cpp credentials.cpp file_descriptor.cpp engine.cpp exact_sum.cpp job.cpp layout.cpp precision.cpp process.cpp
  record_packer.cpp non_temporal_copy.cpp string_utils.cpp transform.cpp extended_matrix.cpp)
target_link_libraries(vexform_core PUBLIC fmt::fmt PRIVATE FastFloat::fast_float glm::glm Threads::Threads)
target_compile_definitions(vexform_core PRIVATE VEXFORM_VERSION="${PROJECT_VERSION}")
