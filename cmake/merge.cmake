# Most of a file's compile time goes on the headers, so with few cores a few large files build sooner.
option(DEVARRAY_MERGE "Compile the tests and recipes as a few large files" OFF)

# Gives the target its .cu sources. CMake's own unity builds take CUDA only from 3.31.
function(devarray_add_mergeable_sources target)
  if(NOT DEVARRAY_MERGE)
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()
  list(TRANSFORM ARGN REPLACE ".+" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\0\"\n" OUTPUT_VARIABLE lines)
  list(JOIN lines "" text)
  cmake_path(GET ARGV1 STEM first)
  set(merged ${CMAKE_CURRENT_BINARY_DIR}/${target}_from_${first}.cu)
  file(CONFIGURE OUTPUT ${merged} CONTENT "${text}" @ONLY)
  target_sources(${target} PRIVATE ${merged})
endfunction()

# A program for each .cu file, whose main takes no arguments. Merged, each file is a namespace of one
# program, `merged`, which has a link under each name and runs the file that it was called as.
function(devarray_add_mergeable_programs merged)
  cmake_parse_arguments(PARSE_ARGV 1 given "" PREFIX COMPONENTS)
  set(sources ${given_UNPARSED_ARGUMENTS})
  if(NOT DEVARRAY_MERGE)
    foreach(source IN LISTS sources)
      cmake_path(GET source STEM name)
      add_executable(${given_PREFIX}${name} ${source})
      devarray_configure(${given_PREFIX}${name} ${given_COMPONENTS})
    endforeach()
    return()
  endif()

  set(file ${CMAKE_CURRENT_BINARY_DIR}/${merged}.cu)
  add_executable(${merged} ${file})
  devarray_configure(${merged} ${given_COMPONENTS})
  devarray_allow_quick_kernels(${merged} RUNS)
  target_include_directories(${merged} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    string(PREPEND name "${given_PREFIX}")
    add_custom_target(${name} ALL ${CMAKE_COMMAND} -E create_symlink ${merged}
                                  ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} DEPENDS ${merged})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} lines REGEX "^#include")
    list(APPEND includes ${lines})
    string(APPEND bodies "namespace ${name}_cu {\n#include \"${source}\"\n}\n")
    string(APPEND calls "  if (called.ends_with(\"${name}\")) return ${name}_cu::main();\n")
  endforeach()

  list(JOIN includes "\n" includes)
  file(CONFIGURE OUTPUT ${file} @ONLY CONTENT "${includes}\n#include <string_view>\n${bodies}
int main(int, char** argv) {\n  const std::string_view called = argv[0];\n${calls}  return 2;\n}\n")
endfunction()
