file(GLOB sources CONFIGURE_DEPENDS *.cu)
devarray_add_mergeable_programs(recipes ${sources})
