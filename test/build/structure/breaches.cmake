# cmake -DRULES=rules.cmake -DWORK=<folder> -P breaches.cmake
#
# Plants each kind of breach in a library of one file, and expects the rules to name it.
cmake_minimum_required(VERSION 3.22)

function(expect_breach path code expected)
  file(REMOVE_RECURSE "${WORK}")
  file(WRITE "${WORK}/${path}" "${code}\n")
  execute_process(COMMAND "${CMAKE_COMMAND}" "-DROOT=${WORK}" -P "${RULES}" RESULT_VARIABLE status ERROR_VARIABLE said)
  if(status EQUAL 0 OR NOT said MATCHES "${path}: ${expected}")
    message(SEND_ERROR "'${code}' in ${path} was not refused as '${expected}':\n${said}")
  endif()
endfunction()

expect_breach(warp/a.hpp "#include <wavesort/block/scan.hpp>" "upward include")
expect_breach(platform/a.hpp "#include <wavesort/core/utility.hpp>" "upward include")
expect_breach(device/a.hpp "#include <wavesort/wavesort.hpp>" "upward include")
expect_breach(warp/a.hpp "#include \"../block/scan.hpp\"" "relative include")
expect_breach(misc/a.hpp "#pragma once" "unknown layer")
expect_breach(core/a.hpp "#include <wavesort/platform/amd.hpp>" "platform header")
expect_breach(core/a.hpp "#include <hip/hip_runtime.h>" "platform header")
expect_breach(block/a.hpp "auto mask = __ballot(true);" "builtin")
expect_breach(radix/a.hpp "void f() { __builtin_amdgcn_s_sleep(1); }" "builtin")
expect_breach(radix/a.hpp "void f() { asm volatile(\"\"); }" "inline assembly")
expect_breach(launch/a.hpp "#if defined(__CUDA_ARCH__)" "platform macro")
expect_breach(tuning/a.hpp "#ifdef WAVESORT_EMULATOR" "platform macro")
expect_breach(device/a.hpp "namespace wavesort {}" "names outside")
expect_breach(scan/a.hpp "#include <wavesort/radix/job.hpp>" "upward include")
expect_breach(core/a.hpp "namespace wavesort::detail {}" "names outside")
