// Counts the work of instructions. The counts are not times.
#pragma once

#include "control.hpp"
#include "wave.hpp"

namespace wavesort::interpreter {

/// Starts the counts of a launch. The reference holds until the next.
launch_counts& new_counts();

/// Comes before the instruction runs.
void count(launch_counts& counts, wave& self, const instruction& inst);

}  // namespace wavesort::interpreter
