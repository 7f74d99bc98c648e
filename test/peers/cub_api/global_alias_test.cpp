// This macro moves Thrust's CUB into another namespace, which frees the global name.
#if defined(__CUDACC__)
#define CUB_WRAPPED_NAMESPACE toolkit

#include <gtest/gtest.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <wavesort/cub_api.hpp>

#include "support/device.hpp"

namespace cub = wavesort::cub_api;

#include "peers/cub_api/beside_thrust.inc"

// A program defines the macro for all of its files. This one does not, so it keeps to a key that no other gives Thrust.
TEST(BesideThrust, AGlobalAliasCompilesOnceCubIsWrapped) { sort_between_calls_of_thrust<short>(); }
#endif
