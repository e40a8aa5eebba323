list(APPEND environment PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/client)
vexform_python_test(python test_arrays.py test_buffers.py test_chains.py test_device_arrays.py test_files.py
  test_float32_arithmetic.py test_waiting.py)
vexform_python_test(dask test_dask.py)
