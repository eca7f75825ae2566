if(TARGET devarray::devarray)
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(CUDAToolkit 12.8)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/devarray-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/devarray-functions.cmake")
_devarray_require_cuda_20(devarray::devarray)
_devarray_find_mpi_last()
_devarray_find_host_library(npz _devarray_libzip)
