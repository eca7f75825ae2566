# The package's own project, which `pip install .` builds.
cmake_minimum_required(VERSION 3.25)
option(DEVARRAY_SIMULATOR "Build for the CPU simulator, which takes NumPy's arrays" OFF)
if(NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "")
endif()
project(formulas LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# An installed devarray, or else the checkout that this folder is in.
find_package(devarray QUIET HINTS ${PROJECT_SOURCE_DIR}/../../../../..)
if(NOT devarray_FOUND)
  add_subdirectory(../.. devarray EXCLUDE_FROM_ALL)
endif()

if(NOT DEVARRAY_SIMULATOR)
  enable_language(CUDA)
endif()
nanobind_add_module(formulas NOMINSIZE formulas.cu)
if(DEVARRAY_SIMULATOR)
  devarray_use_simulator(formulas)
else()
  target_link_libraries(formulas PRIVATE devarray::devarray)
endif()
install(TARGETS formulas LIBRARY DESTINATION . COMPONENT python)
