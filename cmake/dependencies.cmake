# What the examples and tests need: from the system where present, else a pinned release.
include(FetchContent)
list(APPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps/conda)  # Where ./dev puts what it fetches.

FetchContent_Declare(Catch2 GIT_REPOSITORY https://github.com/catchorg/Catch2.git
  GIT_TAG v3.8.0 GIT_SHALLOW ON SYSTEM FIND_PACKAGE_ARGS 3.4)
FetchContent_Declare(CLI11 GIT_REPOSITORY https://github.com/CLIUtils/CLI11.git
  GIT_TAG v2.4.2 GIT_SHALLOW ON SYSTEM FIND_PACKAGE_ARGS 2.1)
FetchContent_MakeAvailable(Catch2 CLI11)

find_package(PNG QUIET)
if(NOT PNG_FOUND)
  set(PNG_SHARED OFF CACHE BOOL "")
  set(PNG_TESTS OFF CACHE BOOL "")
  set(PNG_TOOLS OFF CACHE BOOL "")
  set(SKIP_INSTALL_ALL ON)
  FetchContent_Declare(libpng GIT_REPOSITORY https://github.com/pnggroup/libpng.git
    GIT_TAG v1.6.50 GIT_SHALLOW ON SYSTEM)
  FetchContent_MakeAvailable(libpng)
  add_library(PNG::PNG ALIAS png_static)
endif()

if(DEVARRAY_SIMULATOR)
  set(BOOST_INCLUDE_LIBRARIES context)
  FetchContent_Declare(Boost SYSTEM
    URL https://github.com/boostorg/boost/releases/download/boost-1.86.0/boost-1.86.0-cmake.tar.xz
    FIND_PACKAGE_ARGS 1.71 CONFIG COMPONENTS context)
  FetchContent_MakeAvailable(Boost)
endif()

# Optional: the Python example, and the tests that run the programs. On a GPU the user's own Python
# comes first if it has NumPy, since PyTorch and CuPy would be there.
if(NOT Python3_EXECUTABLE)
  execute_process(COMMAND python3 -c "import numpy" RESULT_VARIABLE lacks_numpy ERROR_QUIET)
  if(NOT DEVARRAY_SIMULATOR AND NOT lacks_numpy)
    find_program(Python3_EXECUTABLE python3)
  endif()
  find_program(Python3_EXECUTABLE python3 HINTS ${PROJECT_SOURCE_DIR}/.deps/python/bin)
endif()
find_package(Python3 3.9 QUIET COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)

if(Python3_Development.Module_FOUND)
  execute_process(COMMAND ${Python3_EXECUTABLE} -c "import nanobind; print(nanobind.__path__[0])"
                  OUTPUT_VARIABLE nanobind_root OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(nanobind_root)
  add_library(nanobind_headers INTERFACE IMPORTED)
  target_include_directories(nanobind_headers INTERFACE ${nanobind_root}/include
                                                        ${nanobind_root}/ext/robin_map/include)
  target_compile_features(nanobind_headers INTERFACE cxx_std_20)
  target_link_libraries(nanobind_headers INTERFACE Python3::Module)
endif()
