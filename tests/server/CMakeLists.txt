vexform_python_test(stock_client test_stock_client.py test_stock_buffers.py test_stock_sharing.py)
vexform_python_test(operating test_access.py test_operating.py test_options.py)

add_executable(load_client load_client.cpp)
target_link_libraries(load_client PRIVATE vexform::kernels vexform::remote vexform::workload)
vexform_python_test(faults test_faults.py)
set_tests_properties(faults PROPERTIES RUN_SERIAL ON)
