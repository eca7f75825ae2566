# Tests of what compiles and what doesn't. They have the label "build", and need no GPU.

if(DEVARRAY_SIMULATOR)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE toolkit_includes)
  list(TRANSFORM toolkit_includes APPEND /cccl OUTPUT_VARIABLE cccl_includes)
  list(APPEND toolkit_includes ${cccl_includes})
  set(boost_includes $<TARGET_PROPERTY:Boost::context,INTERFACE_INCLUDE_DIRECTORIES>)
  set(compile ${CMAKE_CXX_COMPILER} -x c++ -fsyntax-only -DDEVARRAY_SIMULATOR
              -isystem${PROJECT_SOURCE_DIR}/include/devarray/simulator/toolkit ${toolkit_includes}
              -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP
              "$<$<BOOL:${boost_includes}>:-I$<JOIN:${boost_includes},$<SEMICOLON>-I>>")
else()
  set(compile ${CMAKE_CUDA_COMPILER} -x cu -ptx -o /dev/null)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND compile -arch=compute_61 -Wno-deprecated-gpu-targets)  # Its default is too old.
  endif()
endif()
list(APPEND compile -std=c++20 -I${PROJECT_SOURCE_DIR}/include)

function(add_build_test name)
  add_test(NAME ${name} COMMAND ${ARGN} COMMAND_EXPAND_LISTS)
  set_tests_properties(${name} PROPERTIES LABELS build)
endfunction()

# Each public header compiles alone.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/devarray/*.cuh)
list(FILTER headers EXCLUDE REGEX nanobind)  # nanobind/bindings.cu includes it first.
list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
foreach(header IN LISTS headers)
  cmake_path(GET header STEM stem)
  file(CONFIGURE OUTPUT alone/${stem}.cu CONTENT "#include <devarray/${stem}.cuh>\n")
  add_build_test(header/${stem} ${compile} ${mpi_includes} -I${PROJECT_SOURCE_DIR}/.deps/conda/include
                                alone/${stem}.cu)
endforeach()
if(NOT TARGET MPI::MPI_CXX)
  set_tests_properties(header/mpi PROPERTIES DISABLED ON)
endif()
foreach(component fft npz)
  devarray_has_components(is_built ${component})
  set_tests_properties(header/${component} PROPERTIES DISABLED $<NOT:$<BOOL:${is_built}>>)
endforeach()

add_build_test(header/layers ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/include/devarray
  -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

# The README's kernel is the quickstart.
add_build_test(docs/readme ${CMAKE_COMMAND} -E compare_files
  ${CMAKE_CURRENT_BINARY_DIR}/docs/README_2.inc ${PROJECT_SOURCE_DIR}/examples/quickstart.cu)

# Misuse fails with the message meant for it.
set(misuse ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cu)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${misuse})
add_library(misuse OBJECT ${misuse})
devarray_configure(misuse)
devarray_allow_quick_kernels(misuse)
devarray_skip_when_sanitized(misuse)
file(STRINGS ${misuse} cases REGEX "^#.*// (error|warning): ")
foreach(case IN LISTS cases)
  string(REGEX MATCH "defined\\(([a-z_]+)\\) +// (error|warning): (.*)" _ "${case}")
  set(command ${compile})
  if(CMAKE_MATCH_2 STREQUAL warning AND NOT DEVARRAY_SIMULATOR)
    list(REMOVE_ITEM command -ptx)  # It is the host compiler that warns.
    list(APPEND command -c)
  endif()
  add_build_test(misuse/${CMAKE_MATCH_1} ${command} -D${CMAKE_MATCH_1} ${misuse})
  set_tests_properties(misuse/${CMAKE_MATCH_1} PROPERTIES
    PASS_REGULAR_EXPRESSION "${CMAKE_MATCH_2}[^\n]*${CMAKE_MATCH_3}")
endforeach()

add_library(spelling OBJECT spelling.cu)
devarray_configure(spelling)
devarray_allow_quick_kernels(spelling)
devarray_skip_when_sanitized(spelling)

# A view costs what a pointer does, and a call compiles few kernels.
if(NOT DEVARRAY_SIMULATOR)
  foreach(name codegen_normal codegen_checked)
    add_library(${name} OBJECT codegen.cu)
    devarray_configure(${name})
    set_target_properties(${name} PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 90-virtual)
  endforeach()
  target_compile_definitions(codegen_checked PRIVATE DEVARRAY_CHECKED)
  add_library(codegen_quickstart OBJECT ${PROJECT_SOURCE_DIR}/examples/quickstart.cu)
  devarray_configure(codegen_quickstart)
  set_target_properties(codegen_quickstart PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 90-virtual)
  add_build_test(codegen ${CMAKE_COMMAND} -DPTX=$<TARGET_OBJECTS:codegen_normal>
    -DCHECKED_PTX=$<TARGET_OBJECTS:codegen_checked> -DQUICKSTART_PTX=$<TARGET_OBJECTS:codegen_quickstart>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/codegen.cmake)
endif()

# Another project builds the quickstart, from the package and from a git URL, and runs it if it can.
find_package(Git QUIET)
set(origins ${CMAKE_CURRENT_BINARY_DIR}/origins)
set(from_package -DCMAKE_PREFIX_PATH=${origins}/package/devarray-${PROJECT_VERSION})
set(from_git -DDEVARRAY_URL=file://${origins}/git)
if(DEVARRAY_SIMULATOR)
  set(back_end -DSIMULATE=ON -DBoost_DIR=${Boost_DIR} --test-command app)
elseif(CMAKE_CUDA_ARCHITECTURES STREQUAL native)
  set(back_end -DCMAKE_CUDA_ARCHITECTURES=native --test-command app)
else()
  list(APPEND from_package -DCMAKE_CUDA_ARCHITECTURES=80)
  list(APPEND from_git -DCMAKE_CUDA_ARCHITECTURES=120)
endif()
foreach(origin package git)
  add_build_test(consumer/publish_${origin} ${CMAKE_COMMAND} -DORIGIN=${origin} -DGIT=${GIT_EXECUTABLE}
    -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR} -DINTO=${origins}/${origin}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/consumer/publish.cmake)
  add_build_test(consumer/${origin} ${CMAKE_CTEST_COMMAND}
    --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/consumer ${origins}/${origin}/build
    --build-generator ${CMAKE_GENERATOR} --build-options --no-warn-unused-cli
    -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}
    ${from_${origin}} ${back_end})
  set_tests_properties(consumer/publish_${origin} PROPERTIES FIXTURES_SETUP ${origin})
  set_tests_properties(consumer/${origin} PROPERTIES FIXTURES_REQUIRED ${origin})
endforeach()
if(NOT GIT_FOUND)
  set_tests_properties(consumer/publish_git consumer/git PROPERTIES DISABLED ON)
endif()
if(boost_SOURCE_DIR)  # A downloaded Boost isn't a package that the consumer could find.
  set_tests_properties(consumer/package consumer/git PROPERTIES DISABLED ON)
endif()
