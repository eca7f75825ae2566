# Puts the library in the folder INTO as a user would get it: an unpacked package, or a git repository.
set(or_fail WORKING_DIRECTORY ${INTO} COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${INTO})
file(MAKE_DIRECTORY ${INTO})

if(ORIGIN STREQUAL package)
  execute_process(COMMAND ${CMAKE_CPACK_COMMAND} --config ${BUILD}/CPackConfig.cmake ${or_fail})
  file(GLOB archive ${INTO}/*.tar.gz)
  file(REMOVE_RECURSE ${INTO}/_CPack_Packages)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${INTO})
  foreach(part LICENSE README.md docs/install.md examples/quickstart.cu)
    file(GLOB found ${INTO}/*/share/doc/devarray/${part})
    if(NOT found)
      message(FATAL_ERROR "the package lacks ${part}")
    endif()
  endforeach()
else()
  # Not the checkout's own history, which lacks uncommitted changes and may be absent.
  file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/LICENSE ${SOURCE}/cmake ${SOURCE}/include ${SOURCE}/tools
       DESTINATION ${INTO})
  execute_process(COMMAND ${GIT} init --quiet --initial-branch=main ${or_fail})
  execute_process(COMMAND ${GIT} add . ${or_fail})
  execute_process(COMMAND ${GIT} -c user.name=test -c user.email= -c commit.gpgsign=false
                          commit --quiet --no-verify --message=Sources ${or_fail})
endif()
