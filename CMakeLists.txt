cmake_minimum_required(VERSION 3.25)
project(devarray VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Arrays, checked launches and fused ufuncs for CUDA C++")

option(DEVARRAY_DEVELOP "Build the examples, tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(DEVARRAY_SIMULATOR "Build them for the CPU simulator" OFF)

option(DEVARRAY_NVTX "Name each launch and transfer for Nsight" OFF)

include(GNUInstallDirs)
find_package(CUDAToolkit 12.8 REQUIRED GLOBAL)
find_package(Threads REQUIRED GLOBAL)

# The headers with no back end, which devarray_use_simulator builds on.
add_library(devarray_headers INTERFACE)
add_library(devarray::headers ALIAS devarray_headers)
set_target_properties(devarray_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(devarray_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(devarray_headers INTERFACE cxx_std_20)
target_link_libraries(devarray_headers INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
if(DEVARRAY_NVTX)
  target_compile_definitions(devarray_headers INTERFACE DEVARRAY_NVTX)
endif()

add_library(devarray INTERFACE)
add_library(devarray::devarray ALIAS devarray)
target_link_libraries(devarray INTERFACE devarray::headers CUDA::cudart_static)
target_compile_options(devarray INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)

# For a stencil's rule that returns a std::tuple. The project's own programs go without it, so that
# no header comes to need it.
set(relaxed $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--expt-relaxed-constexpr>)
if(DEVARRAY_DEVELOP)
  set(relaxed $<INSTALL_INTERFACE:${relaxed}>)
endif()
target_compile_options(devarray INTERFACE ${relaxed})

# A header with a dependency has a target of its name, so that the core links none of them.
function(devarray_add_component name)
  add_library(devarray_${name} INTERFACE)
  add_library(devarray::${name} ALIAS devarray_${name})
  set_target_properties(devarray_${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(devarray_${name} INTERFACE devarray::devarray ${ARGN})
endfunction()

devarray_add_component(linalg CUDA::cublas $<TARGET_NAME_IF_EXISTS:CUDA::cusolver>)
devarray_add_component(fft CUDA::cufft)
devarray_add_component(npz devarray::libzip)
devarray_add_component(mpi MPI::MPI_CXX)

include(cmake/devarray-functions.cmake)
_devarray_find_mpi_last()
_devarray_require_cuda_20(devarray)
if(DEVARRAY_DEVELOP)
  include(cmake/develop.cmake)
endif()
_devarray_find_host_library(npz libzip)
add_subdirectory(tools)
include(cmake/install.cmake)

if(DEVARRAY_DEVELOP)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(benchmarks/workloads)
  if(NOT DEVARRAY_SIMULATOR AND CUDAToolkit_VERSION_MAJOR GREATER_EQUAL 13)  # For its peers in CUB.
    add_subdirectory(benchmarks)
  endif()
endif()
