// Stands in for HIP's header of this name, so that a HIP program builds for the emulator unchanged.
#pragma once

#include <hip/hip_runtime.h>
