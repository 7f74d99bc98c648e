# cmake -DROUTE=<route> -DSOURCE=<wavesort> -DWORK=<folder> -DVERSION=<version> -DTOOLCHAIN=<options> -P build.cmake
cmake_minimum_required(VERSION 3.22)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Any attempt to use a compiler fails.
function(configure_wavesort)
  run("${CMAKE_COMMAND}" -E env CC=no-compiler CXX=no-compiler
    "${CMAKE_COMMAND}" -Werror=dev -S "${SOURCE}" -B "${WORK}/wavesort")
endfunction()

file(REMOVE_RECURSE "${WORK}")
if(ROUTE STREQUAL "install")
  configure_wavesort()
  run("${CMAKE_COMMAND}" --install "${WORK}/wavesort" --prefix "${WORK}/first_prefix")
  # The copy must depend neither on where it was put nor on the folder that made it.
  file(RENAME "${WORK}/first_prefix" "${WORK}/prefix")
  file(REMOVE_RECURSE "${WORK}/wavesort")
  set(options "-DCMAKE_PREFIX_PATH=${WORK}/prefix" -DWITH_SORTS=ON)
elseif(ROUTE STREQUAL "archive")
  configure_wavesort()
  run("${CMAKE_CPACK_COMMAND}" --config "${WORK}/wavesort/CPackConfig.cmake" -B "${WORK}")
  file(ARCHIVE_EXTRACT INPUT "${WORK}/wavesort-${VERSION}.tar.gz" DESTINATION "${WORK}")
  set(options "-DCMAKE_PREFIX_PATH=${WORK}/wavesort-${VERSION}")
elseif(ROUTE STREQUAL "subdirectory")
  set(options "-DSUBDIRECTORY=${SOURCE}")
elseif(ROUTE STREQUAL "fetch")
  # A new repository holds the files as they are now, committed or not.
  file(COPY "${SOURCE}/CMakeLists.txt" "${SOURCE}/LICENSE" "${SOURCE}/cmake" "${SOURCE}/emulator" "${SOURCE}/include"
    DESTINATION "${WORK}/repository")
  # A git hook that runs the tests sets these to the user's own repository.
  foreach(variable GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE)
    unset(ENV{${variable}})
  endforeach()
  set(ENV{GIT_CONFIG_GLOBAL} /dev/null)
  set(git git -C "${WORK}/repository" -c user.name=test -c user.email=test@example.invalid)
  run(${git} init --quiet --initial-branch=main)
  run(${git} add .)
  run(${git} commit --quiet --message=Snapshot)
  set(options "-DREPOSITORY=file://${WORK}/repository")
else()
  message(FATAL_ERROR "Unknown route '${ROUTE}'")
endif()

run("${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}/consumer" -B "${WORK}/consumer" ${TOOLCHAIN} ${options}
  -DVERSION=${VERSION} --no-warn-unused-cli)
run("${CMAKE_COMMAND}" --build "${WORK}/consumer" --parallel 1)
