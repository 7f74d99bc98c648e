#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "harness/rows.hpp"

namespace bench {

struct timing {
  std::string name;
  double milliseconds = 0;
  std::size_t scratch_bytes = 0;
  bool easier_layout = false;
};

struct measurement {
  std::size_t items = 0;
  std::vector<timing> ours;
  timing peer;
  std::vector<timing> others;
  double copy_milliseconds = 0;
};

/// Above 1 where `ours` is the faster.
inline double ratio(const timing& peer, const timing& ours) { return peer.milliseconds / ours.milliseconds; }

/// Throws if a contender fails, or if its output differs from the first peer's.
measurement measure(const comparison& row, arena& memory);

/// Keeps the GPU busy until its clocks have risen from idle.
void warm_up(arena& memory);

}  // namespace bench
