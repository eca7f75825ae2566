add_executable(quickstart quickstart.cu)
devarray_configure(quickstart)
# In every build, since some of g++'s warnings about the headers come only from its optimiser.
target_compile_options(quickstart PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O3>)

add_subdirectory(recipes)

if(Python3_Development.Module_FOUND)
  Python3_add_library(_blur MODULE WITH_SOABI python/extension.cu)
  devarray_configure(_blur)
  devarray_allow_quick_kernels(_blur)
  set_target_properties(_blur PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
if(nanobind_root)  # pip builds the module. This is for the warnings, and for lint.
  add_library(formulas OBJECT python/formulas.cu)
  devarray_configure(formulas)
  devarray_allow_quick_kernels(formulas)
  target_link_libraries(formulas PRIVATE nanobind_headers)
  set_target_properties(formulas PROPERTIES EXCLUDE_FROM_ALL ${DEVARRAY_SIMULATOR})
endif()

# CLI11, libpng and the CPU references stay in .cpp files, which compile once and without nvcc.
add_library(example_common STATIC common/command_line.cpp common/image.cpp
                                  floyd_warshall/graph.cpp heat/exact.cpp)
target_include_directories(example_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(example_common PUBLIC cxx_std_20)
target_link_libraries(example_common PRIVATE CLI11::CLI11 PNG::PNG)

foreach(name vector_add sqrt_ufunc matmul floyd_warshall heat)
  add_executable(${name} ${name}/main.cu)
  devarray_configure(${name})
  target_link_libraries(${name} PRIVATE example_common)
endforeach()
foreach(name vector_add sqrt_ufunc floyd_warshall heat)
  devarray_allow_quick_kernels(${name})
endforeach()
if(NOT DEVARRAY_SIMULATOR)
  target_link_libraries(matmul PRIVATE devarray::linalg)
endif()

# All of the graph tool but its command line, so that the tests needn't compile it again.
set(graph_tool_sources distances.cu input/edge_list.cpp input/npy_matrix.cu input/numbered_formats.cpp
                       input/numbers.cpp input/read_graph.cpp input/records.cpp input/table_layout.cpp)
list(TRANSFORM graph_tool_sources PREPEND floyd_warshall/)
add_library(graph_tool STATIC ${graph_tool_sources})
devarray_configure(graph_tool)
devarray_allow_quick_kernels(graph_tool RUNS)  # Others wait for its archive.
target_link_libraries(graph_tool PUBLIC example_common)
target_link_libraries(floyd_warshall PRIVATE graph_tool)

if(TARGET MPI::MPI_CXX)
  add_executable(heat_mpi heat/main_mpi.cu)
  devarray_configure(heat_mpi mpi)
  devarray_allow_quick_kernels(heat_mpi)
  target_link_libraries(heat_mpi PRIVATE example_common)
endif()

# One target, since Make builds several that are named one after another.
add_custom_target(demo)
add_dependencies(demo vector_add sqrt_ufunc matmul floyd_warshall heat)

add_custom_target(examples)
get_directory_property(recipes DIRECTORY recipes BUILDSYSTEM_TARGETS)
add_dependencies(examples demo quickstart ${recipes})
