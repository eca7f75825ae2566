# Plain CUDA, which never mentions devarray. Each program must print the same on both back ends.
file(GLOB sources CONFIGURE_DEPENDS programs/*.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(plain_${name} ${source})
  if(DEVARRAY_SIMULATOR)
    devarray_use_simulator(plain_${name})
    set_target_properties(plain_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # It is no C++.
  else()
    target_link_libraries(plain_${name} PRIVATE devarray::devarray)  # For its flags.
    devarray_allow_quick_kernels(plain_${name})
  endif()
  add_test(NAME plain/${name} COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:plain_${name}>
                                      -DSOURCE=${source} -P ${CMAKE_CURRENT_SOURCE_DIR}/prints.cmake)
  set_tests_properties(plain/${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")
endforeach()

if(NOT DEVARRAY_SIMULATOR)
  # For compute-sanitizer and ncu.
  foreach(name bugs transposes)
    add_executable(plain_${name} ${name}.cu)
    target_link_libraries(plain_${name} PRIVATE devarray::devarray)
    target_compile_options(plain_${name} PRIVATE -lineinfo)
    devarray_allow_quick_kernels(plain_${name})
  endforeach()
  return()
endif()

add_library(simulator_benchmark OBJECT ${PROJECT_SOURCE_DIR}/benchmarks/simulator.cu)
devarray_configure(simulator_benchmark)
devarray_skip_when_sanitized(simulator_benchmark)

# From its sources, so that the sanitizers see it.
get_target_property(rewriter devarray_sim_rewrite SOURCES)
list(TRANSFORM rewriter PREPEND ${PROJECT_SOURCE_DIR}/tools/)
add_executable(tests_rewrite rewrite.cpp ${rewriter})
devarray_warn(tests_rewrite)
set_target_properties(tests_rewrite PROPERTIES UNITY_BUILD ON)
target_compile_features(tests_rewrite PRIVATE cxx_std_20)
target_include_directories(tests_rewrite PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(tests_rewrite PRIVATE Catch2::Catch2WithMain)
catch_discover_tests(tests_rewrite)

# devarray-sim, as it is installed.
set(package ${PROJECT_BINARY_DIR}/tests/origins/package/devarray-${PROJECT_VERSION})
foreach(group Check Manual Commands Unsupported)
  add_test(NAME driver/${group} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/driver.py
                                        ${package}/bin/devarray-sim ${group})
  set_tests_properties(driver/${group} PROPERTIES LABELS build FIXTURES_REQUIRED package
                       DISABLED $<OR:$<NOT:$<BOOL:${Python3_EXECUTABLE}>>,$<BOOL:${boost_SOURCE_DIR}>>)
endforeach()
