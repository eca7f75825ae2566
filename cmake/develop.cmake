# How the project's own programs are built. A consumer sees none of this.
option(DEVARRAY_WERROR "Treat warnings as errors" OFF)
option(DEVARRAY_QUICK_KERNELS "Only check that the largest programs compile" OFF)

if(NOT DEVARRAY_SIMULATOR)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # "native" is an error on a machine with no GPU.
    execute_process(COMMAND nvidia-smi -L OUTPUT_VARIABLE cards ERROR_QUIET)
    if(cards MATCHES "^GPU ")
      set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "")
    else()
      set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "")
    endif()
  endif()
  if(NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  enable_language(CUDA)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/merge.cmake)
set(MPI_CXX_SKIP_MPICXX ON)
_devarray_find_mpi()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Builds a target for the chosen back end, with the project's warnings. Components may follow.
function(devarray_configure target)
  if(DEVARRAY_SIMULATOR)
    devarray_use_simulator(${target} COMPONENTS ${ARGN})
  else()
    list(TRANSFORM ARGN PREPEND devarray:: OUTPUT_VARIABLE components)
    target_link_libraries(${target} PRIVATE devarray::devarray ${components})
  endif()
  devarray_warn(${target})
endfunction()

# Sets the variable to whether the libraries behind the components are installed.
function(devarray_has_components variable)
  set(${variable} TRUE PARENT_SCOPE)
  set(on_gpu_linalg CUDA::cusolver)
  set(on_gpu_fft CUDA::cufft)
  foreach(component IN LISTS ARGN)
    if(DEVARRAY_SIMULATOR OR component STREQUAL npz)
      _devarray_find_host_library(${component} library)
    else()
      set(library ${on_gpu_${component}})
    endif()
    if(NOT TARGET ${library})
      message(STATUS "Without ${library}, what needs ${component} isn't built, and its tests are disabled")
      set(${variable} FALSE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

function(devarray_warn target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Wno-sign-conversion>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;-lineinfo;-Wno-deprecated-gpu-targets>")
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # g++ 12 sees overlapping copies in ordinary std::string concatenation.
    target_compile_options(${target} PRIVATE
      $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-Wno-restrict,-Wno-restrict>)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-c2y-extensions>)  # Catch2's.
  endif()
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${DEVARRAY_WERROR})
endfunction()

# For a target that is compiled only to be checked, where a sanitizer would add nothing.
function(devarray_skip_when_sanitized target)
  if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=address")
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# For a large target, on a machine that only checks that it compiles. It saves nearly half of the time.
# Unless a test RUNS it, the host's compiler stops at its warnings, and nothing is linked.
function(devarray_allow_quick_kernels target)
  if(NOT DEVARRAY_QUICK_KERNELS OR DEVARRAY_SIMULATOR)
    return()
  endif()
  if(CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]+$")
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES}-virtual)
  endif()
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Ofc=max>)
  else()
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcicc=-O0>)
  endif()
  if(NOT "RUNS" IN_LIST ARGN)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fsyntax-only>)
    set_target_properties(${target} PROPERTIES RULE_LAUNCH_LINK true)
  endif()
endfunction()
