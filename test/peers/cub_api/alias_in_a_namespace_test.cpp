// Thrust declares `::cub`. An alias in the program's own namespace hides that.
#if defined(__CUDACC__)
#include <gtest/gtest.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <wavesort/cub_api.hpp>

#include "support/device.hpp"

namespace application {
namespace cub = wavesort::cub_api;

#include "peers/cub_api/beside_thrust.inc"

TEST(BesideThrust, AnAliasInANamespaceHidesCub) { sort_between_calls_of_thrust<int>(); }

}  // namespace application
#endif
