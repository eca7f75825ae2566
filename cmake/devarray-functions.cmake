# devarray_use_simulator(<target> [COMPONENTS linalg fft npz mpi])
#
# In place of linking devarray::devarray: builds the target's .cu files with the C++ compiler, to
# run on the CPU. It needs the CUDA Toolkit's headers and Boost.Context, but no driver. The variable
# DEVARRAY_SIM_MODE may be "check" or "profile".
function(devarray_use_simulator target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" COMPONENTS)
  set(libraries devarray::headers CUDA::toolkit Boost::context)
  foreach(component IN LISTS given_COMPONENTS)
    if(component STREQUAL mpi)
      find_package(MPI REQUIRED COMPONENTS CXX)
      list(APPEND libraries MPI::MPI_CXX)
    elseif(component MATCHES "^(linalg|fft|npz)$")
      _devarray_find_host_library(${component} library)
      if(TARGET ${library})
        list(APPEND libraries ${library})
      elseif(NOT component STREQUAL linalg)  # Its products need none.
        message(FATAL_ERROR "devarray's ${component} needs ${library} and its header, which weren't found")
      endif()
    else()
      message(FATAL_ERROR "devarray has no component ${component}: there are linalg, fft, npz and mpi")
    endif()
  endforeach()
  if(DEVARRAY_SIM_MODE MATCHES "^(check|profile)$")
    _devarray_observed_functions(wrapped)
    list(APPEND libraries $<BUILD_INTERFACE:devarray::sim_${DEVARRAY_SIM_MODE}> ${wrapped})
  elseif(DEVARRAY_SIM_MODE)
    message(FATAL_ERROR "DEVARRAY_SIM_MODE is ${DEVARRAY_SIM_MODE}, but must be check, profile or empty")
  endif()
  if(NOT TARGET Boost::context)
    find_package(Boost 1.71 CONFIG REQUIRED COMPONENTS context GLOBAL)
  endif()
  # Set directly, so that it suits either signature of the caller's target_link_libraries.
  foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
    set_property(TARGET ${target} APPEND PROPERTY ${property} ${libraries})
  endforeach()
  get_target_property(headers devarray::headers INTERFACE_INCLUDE_DIRECTORIES)
  list(GET headers 0 headers)
  # Ours stand in for some of the toolkit's headers, so they come first.
  target_include_directories(${target} SYSTEM BEFORE PUBLIC
    "$<BUILD_INTERFACE:${headers}/devarray/simulator/toolkit>")
  target_include_directories(${target} SYSTEM PUBLIC
    "$<JOIN:$<TARGET_PROPERTY:CUDA::toolkit,INTERFACE_INCLUDE_DIRECTORIES>,/cccl;>/cccl")
  target_compile_definitions(${target} PUBLIC
    DEVARRAY_SIMULATOR THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
  target_compile_options(${target} PUBLIC -Wno-unknown-pragmas
    "SHELL:-include devarray/simulator/simulator.cuh")
  # Deferred, to catch sources that are added later.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _devarray_wrap_sources [[${target}]])")
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _devarray_add_rewriter [[${target}]] [[${DEVARRAY_SIM_MODE}]])")
endfunction()

# Names the target for the library that a component uses on the host, and makes it if that is installed.
function(_devarray_find_host_library component variable)
  set(for_linalg lapack)
  set(for_fft fftw3 fftw3.h)
  set(for_npz zip zip.h)
  list(POP_FRONT for_${component} name header)
  set(target devarray::lib${name})
  set(${variable} ${target} PARENT_SCOPE)
  find_library(DEVARRAY_${name}_LIBRARY ${name})
  if(header)
    find_path(DEVARRAY_${name}_HEADERS ${header})
  endif()
  mark_as_advanced(DEVARRAY_${name}_LIBRARY DEVARRAY_${name}_HEADERS)
  if(NOT TARGET ${target} AND DEVARRAY_${name}_LIBRARY AND (DEVARRAY_${name}_HEADERS OR NOT header))
    add_library(${target} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${DEVARRAY_${name}_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES "${DEVARRAY_${name}_HEADERS}")
  endif()
endfunction()

# devarray-sim runs each compile command, with the target's own launcher, such as ccache, inside it.
function(_devarray_add_rewriter target mode)
  set(launcher $<TARGET_FILE:devarray::sim> --launcher)
  if(mode)
    list(APPEND launcher --${mode})
  endif()
  get_property(own TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
  if(NOT "--launcher" IN_LIST own)
    set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER ${launcher} ${own})
    add_dependencies(${target} devarray::sim)
  endif()
endfunction()

# The linker's option that sends calls of these to tools/observe/hooks.cpp.
function(_devarray_observed_functions variable)
  set(names memcpy memmove memset malloc free _Znwm _Znam _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm)
  list(JOIN names ,--wrap= joined)
  set(${variable} -Wl,--wrap=${joined} PARENT_SCOPE)
endfunction()

# A source's language is set for a whole directory, where another target may want the same file as
# CUDA. So each .cu file is swapped for a .cpp file that includes it.
function(_devarray_wrap_sources target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(directory ${target} SOURCE_DIR)
  set(swapped "")
  foreach(source IN LISTS sources)
    if(source MATCHES "\\.cu$")
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${directory}" OUTPUT_VARIABLE original)
      cmake_path(GET source STEM stem)
      list(LENGTH swapped position)
      set(source "${CMAKE_CURRENT_BINARY_DIR}/${target}.simulated/${position}_${stem}.cpp")
      file(CONFIGURE OUTPUT "${source}" CONTENT "#include \"@original@\"\n" @ONLY)
    endif()
    list(APPEND swapped "${source}")
  endforeach()
  set_target_properties(${target} PROPERTIES SOURCES "${swapped}")
endfunction()

# For devarray::mpi. It waits for the end of the project, which may choose an MPI of its own, and
# needs none unless it links that target.
function(_devarray_find_mpi_last)
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL _devarray_find_mpi)
endfunction()

macro(_devarray_find_mpi)
  if(CMAKE_CXX_COMPILER_LOADED AND NOT TARGET MPI::MPI_CXX)
    find_package(MPI QUIET COMPONENTS CXX GLOBAL)
  endif()
endmacro()

# CMake before 3.25.2 doesn't know that nvcc has C++20. This is never exported: the consumer's
# CMake decides.
function(_devarray_require_cuda_20 target)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    target_compile_options(${target} INTERFACE
      $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>>)
  else()
    target_compile_features(${target} INTERFACE $<BUILD_INTERFACE:cuda_std_20>)
  endif()
endfunction()
