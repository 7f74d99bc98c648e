# cmake -DCOMPILER=<command line> -DSOURCE=<file> -P expect_compile_error.cmake
cmake_minimum_required(VERSION 3.22)

file(READ "${SOURCE}" text)
if(NOT text MATCHES "^// *[Ee]xpect(ed|s)?: *([^\n]+)")
  message(FATAL_ERROR "The first line of ${SOURCE} must be \"// expect: <part of the message>\"")
endif()
set(expected "${CMAKE_MATCH_2}")

if(text MATCHES "\n// with: ([^\n]+)")
  list(APPEND COMPILER "${CMAKE_MATCH_1}")
endif()

execute_process(COMMAND ${COMPILER} "${SOURCE}" RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(status EQUAL 0)
  message(FATAL_ERROR "${SOURCE} compiled. It should be refused with: ${expected}")
endif()

# A user reads the first error, so that is the one that must explain.
string(REGEX MATCH "error: [^\n]*" first_error "${output}")
string(FIND "${first_error}" "${expected}" position)
if(position EQUAL -1)
  message(NOTICE "${output}")
  message(FATAL_ERROR "The first error in ${SOURCE} does not say: ${expected}")
endif()
string(REGEX MATCHALL "error: " errors "${output}")
list(LENGTH errors count)
if(expected MATCHES "container|needs C|string column|16 bits|blocks wait|wrong arguments" AND NOT count EQUAL 1)
  message(FATAL_ERROR "${output}\n${SOURCE} has ${count} errors, and should have one")
endif()
