# cmake -DPROGRAM=... -DSOURCE=... -P prints.cmake
# The program must succeed, and print what its source's comments say that it does.
file(READ ${SOURCE} text)
string(REGEX MATCH "(// Prints: [^\n]*\n)+" expected "${text}")
string(REPLACE "// Prints: " "" expected "${expected}")
execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE found RESULT_VARIABLE status)
if(NOT status EQUAL 0 OR expected STREQUAL "" OR NOT found STREQUAL expected)
  message(FATAL_ERROR "It ended with ${status}, and printed:\n${found}\nin place of:\n${expected}")
endif()
