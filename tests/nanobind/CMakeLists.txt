if(NOT nanobind_root)
  add_test(NAME nanobind COMMAND false)
  set_tests_properties(nanobind PROPERTIES DISABLED ON)
  return()
endif()

Python3_add_library(bindings MODULE WITH_SOABI bindings.cu)
devarray_configure(bindings)
devarray_allow_quick_kernels(bindings)
target_include_directories(bindings PRIVATE ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(bindings PRIVATE nanobind_headers)
if(DEVARRAY_SIMULATOR OR NOT DEVARRAY_QUICK_KERNELS)
  add_library(nanobind_runtime OBJECT ${nanobind_root}/src/nb_combined.cpp)
  target_link_libraries(nanobind_runtime PRIVATE nanobind_headers)
  target_compile_options(nanobind_runtime PRIVATE -fno-strict-aliasing -fno-sanitize=all)
  set_target_properties(nanobind_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(bindings PRIVATE nanobind_runtime)
endif()

set(back_end DEVARRAY_BACK_END=$<IF:$<BOOL:${DEVARRAY_SIMULATOR}>,simulator,gpu>)
add_test(NAME nanobind/calls COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/calls.py)
set_tests_properties(nanobind/calls PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "${back_end};PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR};${python_environment}")

if(DEVARRAY_SIMULATOR OR CMAKE_CUDA_ARCHITECTURES STREQUAL native)
  set(package ${PROJECT_BINARY_DIR}/tests/origins/package/devarray-${PROJECT_VERSION})
  add_test(NAME consumer/pip COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/package.py
                                     ${package}/share/doc/devarray/examples/python)
  set_tests_properties(consumer/pip PROPERTIES LABELS build FIXTURES_REQUIRED package SKIP_RETURN_CODE 77
    ENVIRONMENT "${back_end};CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE}" DISABLED $<BOOL:${boost_SOURCE_DIR}>)
endif()
