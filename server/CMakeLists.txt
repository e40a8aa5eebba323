vexform_library(server
  account.cpp budget.cpp buffer_methods.cpp buffer_pool.cpp call.cpp desk.cpp gate.cpp health.cpp intake.cpp
  listening.cpp log.cpp methods.cpp metrics.cpp outflow.cpp regions.cpp rpc.cpp server.cpp sharing.cpp
  transform_methods.cpp transforming.cpp workers.cpp)
target_link_libraries(vexform_server
  PUBLIC vexform::backends
  PRIVATE ${GRPC_REFLECTION} vexform::proto nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::Prometheus
    spdlog::spdlog)

add_executable(vexform-server main.cpp options.cpp)
target_compile_options(vexform-server PRIVATE -Wno-free-nonheap-object)  # A false alarm in CLI11's get_options.
set_target_properties(vexform-server PROPERTIES STATIC_GRPC ON)
target_link_libraries(vexform-server PRIVATE vexform::server vexform::proto CLI11::CLI11 spdlog::spdlog)
