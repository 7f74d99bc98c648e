// A HIP runtime for the CPU: a plain C++ compiler builds a HIP program, and its kernels run one fiber a GPU thread.
//
//   emulator/control.hpp    what a test may set and ask
//   emulator/runtime.hpp    HIP's host functions, on top of memory.hpp and queue.hpp
//   emulator/device.hpp     HIP's device functions, on top of block.hpp
//   emulator/grid.hpp       runs the blocks of a launch; block.hpp runs the threads of a block
#pragma once

#include <hip/emulator/control.hpp>
#include <hip/emulator/device.hpp>
#include <hip/emulator/half.hpp>
#include <hip/emulator/launch.hpp>
#include <hip/emulator/runtime.hpp>
