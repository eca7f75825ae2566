add_executable(bench)
devarray_add_mergeable_sources(bench main.cu algorithms.cu along_axes.cu collectives.cu floyd_warshall.cu heat.cu
                                     launch.cu matmul.cu memory.cu notation.cu reduce.cu strided.cu
                                     ufunc.cu)
devarray_configure(bench)
devarray_allow_quick_kernels(bench)
devarray_add_mergeable_sources(bench pairs.cu rows.cu stencil.cu vendor.cu)
target_link_libraries(bench PRIVATE example_common devarray::fft devarray::linalg CUDA::curand)

# What compile_time.py times against the quickstart. They are built so that they stay valid.
foreach(name quickstart_thrust fused_softmax)
  add_executable(${name} ${name}.cu)
  devarray_configure(${name})
endforeach()
devarray_allow_quick_kernels(quickstart_thrust)
