# Two shared libraries pass an array. They differ in architecture and visibility, and each has its
# own copy of the CUDA runtime.
foreach(name first second)
  add_library(linking_${name} SHARED library.cu)
  devarray_configure(linking_${name})
  target_compile_definitions(linking_${name} PRIVATE ADD_TWO=${name})
endforeach()
set_target_properties(linking_second PROPERTIES
  CUDA_ARCHITECTURES 75 CUDA_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden
  EXPORT_COMPILE_COMMANDS OFF)  # Lint reads its source once.

add_library(linking_main OBJECT main.cu)
devarray_configure(linking_main)
foreach(order "first;second" "second;first")
  list(JOIN order _ name)
  list(TRANSFORM order PREPEND linking_)
  add_executable(linking_${name})
  target_link_libraries(linking_${name} PRIVATE linking_main ${order})
  add_test(NAME linking/${name} COMMAND linking_${name})
endforeach()
