vexform_test(formats_test formats_test.cpp)
target_link_libraries(formats_test PRIVATE vexform::formats vexform::backends)

vexform_test(remote_test remote_test.cpp sharing_test.cpp)
target_link_libraries(remote_test PRIVATE conformance vexform::bench vexform::server vexform::proto)

vexform_python_test(command test_command.py)
vexform_python_test(bench test_bench.py)
vexform_python_test(ply test_ply.py)
vexform_python_test(npy test_npy.py)
vexform_python_test(cull test_cull.py)
vexform_python_test(pictures test_pictures.py)
