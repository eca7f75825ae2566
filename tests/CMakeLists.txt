# The Catch2 suite: the same sources for both back ends.
if(catch2_SOURCE_DIR)
  list(APPEND CMAKE_MODULE_PATH ${catch2_SOURCE_DIR}/extras)
endif()
include(Catch)
include(docs.cmake)

# Up to Catch2 3.6 a skip and four failures both exit with 4, so a skip is told by its text.
# Loading a kernel lazily waits for the device, which would hide a missing wait.
set(properties SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "SKIPPED:"
               ENVIRONMENT CUDA_MODULE_LOADING=EAGER)

function(discover_tests)
  if(DEVARRAY_SIMULATOR OR NOT DEVARRAY_QUICK_KERNELS)
    catch_discover_tests(${ARGN})
  endif()
endfunction()

function(add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" COMPONENTS)
  add_executable(${name} ${given_UNPARSED_ARGUMENTS})
  devarray_configure(${name} ${given_COMPONENTS})
  devarray_allow_quick_kernels(${name})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE Catch2::Catch2WithMain)
  discover_tests(${name} TEST_SPEC "~[alone]" PROPERTIES ${properties})
endfunction()

add_suite(tests graph_input.cpp plain.cpp)
# The slowest to compile come first.
devarray_add_mergeable_sources(tests pairs.cu rows.cu fuse.cu)
devarray_add_mergeable_sources(tests stencil.cu stencil_kernels.cu heat.cu)
devarray_add_mergeable_sources(tests autotune.cu collectives.cu guvectorize.cu members.cu)
devarray_add_mergeable_sources(tests evaluate.cu gather.cu numbers.cu rearrange.cu subscripts.cu)
devarray_add_mergeable_sources(tests array.cu dlpack.cu graph.cu guest.cu kernel.cu launch.cu maths.cu
                                     mdspan.cu memory.cu npy.cu runtime.cu slicing.cu stream.cu
                                     transpose.cu ufunc.cu)
devarray_add_mergeable_sources(tests algorithms.cu along_axes.cu docs.cu floyd_warshall.cu histogram.cu
                                     large.cu matmul.cu random.cu reduce.cu thrust.cu)
target_link_libraries(tests PRIVATE graph_tool)
discover_tests(tests TEST_SPEC "[alone]" PROPERTIES ${properties} RUN_SERIAL ON)
if(DEVARRAY_SIMULATOR)
  # The sim-asan preset turns this option off, as it triples the time of a test with many fibers.
  add_test(NAME checked/second_stack COMMAND ${CMAKE_COMMAND} -E env
    ASAN_OPTIONS=detect_stack_use_after_return=1 $<TARGET_FILE:tests> "a shared_array without*")
  target_sources(tests PRIVATE checked_twin.cu)
  devarray_add_mergeable_sources(tests checked.cu linalg.cu simulator.cu)
else()
  add_suite(tests_checked checked.cu checked_twin.cu)
  target_compile_definitions(tests_checked PRIVATE DEVARRAY_CHECKED)
  # Loading all of cuBLAS's kernels would take each test seconds.
  list(TRANSFORM properties REPLACE EAGER LAZY)
  add_suite(tests_linalg linalg.cu)
  target_link_libraries(tests_linalg PRIVATE CUDA::cublas)  # Products need no more.
endif()
devarray_has_components(is_built linalg fft)
if(is_built)
  add_suite(tests_vendor COMPONENTS linalg fft)
  devarray_add_mergeable_sources(tests_vendor fft.cu solvers.cu)
else()
  add_test(NAME "solvers and transforms" COMMAND false)
  set_tests_properties("solvers and transforms" PROPERTIES DISABLED ON)
endif()

# Ranks may outnumber the cores, and share a GPU. The leaks are Open MPI's own.
set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_mpi_yield_when_idle=1 ASAN_OPTIONS=detect_leaks=0 MPIEXEC=${MPIEXEC_EXECUTABLE})
if(TARGET MPI::MPI_CXX)
  add_executable(tests_mpi mpi.cu)
  devarray_configure(tests_mpi mpi)
  devarray_allow_quick_kernels(tests_mpi)
  target_include_directories(tests_mpi PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(tests_mpi PRIVATE Catch2::Catch2)
  foreach(ranks 1 2 3 5)
    add_test(NAME mpi/${ranks} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:tests_mpi> --order decl)
    set_tests_properties(mpi/${ranks} PROPERTIES ENVIRONMENT "${mpi_environment}" TIMEOUT 600)
  endforeach()
endif()

# A program that must exit with 0 and print nothing.
function(add_program_test name)
  add_executable(${name} programs/${name}.cu)
  devarray_configure(${name})
  devarray_allow_quick_kernels(${name})
  add_test(NAME program/${name} COMMAND ${name})
  set_tests_properties(program/${name} PROPERTIES FAIL_REGULAR_EXPRESSION ".")
endfunction()

add_program_test(static_lifetime)
add_program_test(kernel_fault)
set_tests_properties(program/kernel_fault PROPERTIES DISABLED ${DEVARRAY_SIMULATOR})
set_target_properties(kernel_fault PROPERTIES EXCLUDE_FROM_ALL ${DEVARRAY_SIMULATOR})

add_program_test(odd_devices)
add_test(NAME program/no_pools COMMAND odd_devices no_pools)
set_tests_properties(program/no_pools PROPERTIES FAIL_REGULAR_EXPRESSION "."
                     DISABLED $<NOT:$<BOOL:${DEVARRAY_SIMULATOR}>>)
# The simulator doesn't free a reset device's graphs.
set_tests_properties(program/odd_devices program/no_pools PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

add_program_test(nvtx)
add_subdirectory(linking)
add_subdirectory(cuda)
add_subdirectory(numpy)

if(DEVARRAY_SIMULATOR)
  add_program_test(race)
  foreach(case "block;12" "warp;14")
    list(POP_FRONT case missing line)
    add_test(NAME program/race_${missing} COMMAND race ${missing})
    set_tests_properties(program/race_${missing} PROPERTIES
      PASS_REGULAR_EXPRESSION "data race.*race.cu:${line}")
    if(NOT CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=thread")
      set_tests_properties(program/race_${missing} PROPERTIES DISABLED ON)
    endif()
  endforeach()
endif()

file(GLOB recipes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/recipes/*.cu)
foreach(recipe IN LISTS recipes)
  cmake_path(GET recipe STEM name)
  add_test(NAME recipes/${name} COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
  set_tests_properties(recipes/${name} PROPERTIES DISABLED $<NOT:$<TARGET_EXISTS:${name}>>)
endforeach()
if(NOT DEVARRAY_SIMULATOR)
  add_test(NAME recipes/no_gpu COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/device_info)
  set_tests_properties(recipes/no_gpu PROPERTIES LABELS build
    ENVIRONMENT CUDA_VISIBLE_DEVICES=-1 PASS_REGULAR_EXPRESSION "runtime: 1[0-9.]+\nno GPU: ")
endif()

set(python ${Python3_EXECUTABLE})
foreach(group Add Sqrt Graphs Heat HeatMpi Matmul CommandLine)
  add_test(NAME examples/${group} COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/programs.py
                                          ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${group})
  set_tests_properties(examples/${group} PROPERTIES SKIP_RETURN_CODE 77 DISABLED $<NOT:$<BOOL:${python}>>)
endforeach()
set_tests_properties(examples/HeatMpi PROPERTIES ENVIRONMENT "${mpi_environment}")
add_test(NAME benchmarks/peers COMMAND ${python} ${PROJECT_SOURCE_DIR}/benchmarks/peers/compare.py --host)
set_tests_properties(benchmarks/peers PROPERTIES
  SKIP_REGULAR_EXPRESSION "No module named 'numpy'" DISABLED $<NOT:$<BOOL:${python}>>)

add_test(NAME examples/python COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/python.py
  ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} $<IF:$<BOOL:${DEVARRAY_SIMULATOR}>,simulator,gpu>)
set_tests_properties(examples/python PROPERTIES
  SKIP_RETURN_CODE 77 DISABLED $<NOT:$<TARGET_EXISTS:_blur>>)
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=address")
  # Python isn't built with the sanitizer, which must load first and find the C++ runtime.
  set(runtime libasan.so)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(runtime libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
  endif()
  foreach(library ${runtime} libstdc++.so)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library}
                    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    string(APPEND preload ${path} :)
  endforeach()
  set(python_environment LD_PRELOAD=${preload} ASAN_OPTIONS=detect_leaks=0)
  set_tests_properties(examples/python PROPERTIES ENVIRONMENT "${python_environment}")
endif()
add_subdirectory(nanobind)

include(build_tests.cmake)
