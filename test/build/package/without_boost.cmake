# cmake -DSOURCE=<wavesort> -DWORK=<folder> -DTOOLCHAIN=<options> -P without_boost.cmake
#
# Without Boost, a project that links wavesort::wavesort configures, and one that links the emulator is told why not.
cmake_minimum_required(VERSION 3.22)

file(REMOVE_RECURSE "${WORK}")
set(configure "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}/consumer" -B "${WORK}" ${TOOLCHAIN}
  "-DSUBDIRECTORY=${SOURCE}" -DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON --no-warn-unused-cli)
execute_process(COMMAND ${configure} -DPLATFORM=amd COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${configure} -DPLATFORM=emulator RESULT_VARIABLE status ERROR_VARIABLE said)
if(status EQUAL 0 OR NOT said MATCHES "needs_CXX_and_Boost.Context")
  message(FATAL_ERROR "The emulator did not ask for Boost.Context:\n${said}")
endif()
