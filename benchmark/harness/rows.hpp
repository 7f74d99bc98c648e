// A row of the report runs wavesort and the peer on the same buffers, compares their outputs and times them.
//
// To add rows, put a .cpp file in benchmark/ that holds:
//
//   const bench::row_group group("scan", [] {
//     bench::add_row("scan/u32/2p20", [](bench::arena& memory) { return bench::comparison{...}; });
//   });
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "harness/device.hpp"

namespace bench {

struct contender {
  std::string name;
  /// Returns a hipError_t. As in the two-call functions, a null `scratch` asks for the size.
  std::function<int(void* scratch, std::size_t& bytes)> run;
  /// For a contender that works in an easier layout: brings its result to the row's outputs, and is not timed.
  std::function<void()> deliver = nullptr;
  /// For a contender that works in place: puts the input in the outputs before each run, and is not timed.
  std::function<void()> reload = nullptr;
  unsigned calls = 1;  ///< how many times one run does the job
};

inline constexpr double usual_budget_milliseconds = 60;

struct comparison {
  std::size_t items = 0;
  std::vector<buffer> outputs;   ///< from `arena::take`; every contender writes all of each, and leaves its input alone
  std::vector<contender> ours;   ///< the first is what a user gets by default, and the others are shown beside it
  std::vector<contender> peers;  ///< the fastest counts, and the first defines the right output
  double budget_milliseconds =
      usual_budget_milliseconds;  ///< for the timed runs of each contender, past the first three
  bool compares_peers = true;  ///< without this they do an easier job, and the last of `ours` defines the right output
  /// Each is only timed, and shown as its time over ours.
  std::vector<contender> others{};  // NOLINT(readability-redundant-member-init): lets an initializer list omit it
};

/// Rows whose names differ only in their last two parts share a line of the summary, and so do the `headline` rows.
void add_row(const std::string& name, std::function<comparison(arena&)> prepare, bool headline = false);

/// Has `add_rows` called once main has started. Groups run in the order of their names.
struct row_group {
  row_group(const char* name, void (*add_rows)()) noexcept;
};

/// "2p20" for 2^20, since a caret is awkward in --benchmark_filter, and plain digits for a small or odd size.
std::string size_name(std::size_t n);

}  // namespace bench
