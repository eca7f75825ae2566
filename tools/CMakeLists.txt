# devarray-sim, and the libraries behind its --check and --profile. Only a project that uses the
# simulator, or installs devarray, builds them.
add_library(devarray_sim_rewrite STATIC rewrite/kernels.cpp rewrite/rewrite.cpp rewrite/syntax.cpp
                                        rewrite/tokens.cpp rewrite/variables.cpp)
add_library(devarray_sim_process OBJECT driver/process.cpp)
add_executable(devarray-sim driver/build.cpp driver/compile.cpp driver/main.cpp driver/nvcc_flags.cpp
                            $<TARGET_OBJECTS:devarray_sim_process>)
target_link_libraries(devarray-sim PRIVATE devarray_sim_rewrite)

add_library(devarray_sim_hooks OBJECT observe/hooks.cpp observe/source_lines.cpp)
set(hooks $<TARGET_OBJECTS:devarray_sim_hooks> $<TARGET_OBJECTS:devarray_sim_process>)
add_library(devarray-sim-check STATIC observe/check.cpp observe/memory_map.cpp observe/ordering.cpp
                                      observe/races.cpp ${hooks})
add_library(devarray-sim-profile STATIC observe/profile.cpp ${hooks})

add_executable(devarray::sim ALIAS devarray-sim)
set_target_properties(devarray-sim PROPERTIES EXPORT_NAME sim)
foreach(mode check profile)
  add_library(devarray::sim_${mode} ALIAS devarray-sim-${mode})
  set_target_properties(devarray-sim-${mode} PROPERTIES EXPORT_NAME sim_${mode})
endforeach()

# Whatever the project is built for, these are to be quick, and outside its sanitizers.
get_directory_property(targets BUILDSYSTEM_TARGETS)
foreach(target IN LISTS targets)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_compile_options(${target} PRIVATE -O2 -g0 -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_BINARY_DIR})
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON POSITION_INDEPENDENT_CODE ON
    UNITY_BUILD ON CXX_SCAN_FOR_MODULES OFF ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} DEBUG_POSTFIX "")
  if(DEVARRAY_DEVELOP)
    devarray_warn(${target})
  endif()
endforeach()
add_custom_target(devarray_tools)
add_dependencies(devarray_tools devarray-sim devarray-sim-check devarray-sim-profile)

# What the driver passes to the compiler. It doesn't need Boost itself, so that may be absent.
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
find_library(DEVARRAY_BOOST_CONTEXT boost_context)
find_path(DEVARRAY_BOOST_HEADERS boost/context/fiber.hpp)
mark_as_advanced(DEVARRAY_BOOST_CONTEXT DEVARRAY_BOOST_HEADERS)
_devarray_observed_functions(observed_functions)
file(RELATIVE_PATH headers_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH libraries_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
configure_file(driver/installation.hpp.in installation.hpp @ONLY)
