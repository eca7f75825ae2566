devarray_has_components(is_built linalg fft)
if(NOT is_built)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cu)
list(REVERSE sources)  # In one file, nbody before options stalls nvcc. See docs/limits.md.
devarray_add_mergeable_programs(workloads ${sources} PREFIX workload_ COMPONENTS linalg fft)

add_test(NAME benchmarks/workloads COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py
                                           ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} --host --peers cupy)
set_tests_properties(benchmarks/workloads PROPERTIES
  SKIP_REGULAR_EXPRESSION "No module named 'numpy'" DISABLED $<NOT:$<BOOL:${Python3_EXECUTABLE}>>)
