vexform_library(remote
  carrier.cpp connection.cpp exchange.cpp link.cpp pieces.cpp remote_engine.cpp remote_job.cpp remote_resident.cpp
  sharing.cpp stream.cpp tries.cpp unary.cpp)
target_link_libraries(vexform_remote PUBLIC vexform::core PRIVATE vexform::proto)
