vexform_test(core_test chain_test.cpp data_test.cpp)
target_link_libraries(core_test PRIVATE vexform::kernels nlohmann_json::nlohmann_json)
