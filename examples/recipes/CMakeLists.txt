file(GLOB sources CONFIGURE_DEPENDS *.cu)
list(FILTER sources EXCLUDE REGEX "/(gray_scott|pca|poisson)\\.cu$")
devarray_add_mergeable_programs(recipes ${sources})

devarray_has_components(is_built linalg fft)
if(is_built)
  devarray_add_mergeable_programs(vendor_recipes pca.cu poisson.cu COMPONENTS linalg fft)
endif()

# It has a command line.
add_executable(gray_scott gray_scott.cu)
devarray_configure(gray_scott)
devarray_allow_quick_kernels(gray_scott)
target_link_libraries(gray_scott PRIVATE example_common)
