add_executable(quickstart quickstart.cu)
devarray_configure(quickstart)

add_executable(pipeline recipes/pipeline.cu)
devarray_configure(pipeline)

# CLI11 and libpng stay in .cpp files, which compile once and without nvcc.
add_library(example_common STATIC common/command_line.cpp common/image.cpp)
target_include_directories(example_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(example_common PUBLIC cxx_std_20)
target_link_libraries(example_common PRIVATE CLI11::CLI11 PNG::PNG)

foreach(name vector_add sqrt_ufunc matmul floyd_warshall heat)
  add_executable(${name} ${name}/main.cu)
  devarray_configure(${name})
  target_link_libraries(${name} PRIVATE example_common)
endforeach()
