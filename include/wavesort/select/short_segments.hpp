// The segments of a selection, as the `Finish` of engine/dispatch.hpp. A wave sorts the small ones in its registers,
// and writes only what is asked.
#pragma once

#include <wavesort/radix/on_chip/wave_sort.hpp>
#include <wavesort/select/narrowing.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// As `small_rows`, a `begin` here counts segments.
struct small_heads {
  listed_segments segments;
  const ask& asked;

  WAVESORT_DEVICE small_segment operator()(unsigned j) const { return {j, segments(j).last}; }
  [[nodiscard]] WAVESORT_DEVICE u32 in_input(u32 j) const { return segments(j).begin; }

  [[nodiscard]] WAVESORT_DEVICE u64 in_output(u32 j, u32 place) const {
    return segments.number_of(j) * asked.width() + (asked.what == ask::head ? place : 0);
  }

  [[nodiscard]] WAVESORT_DEVICE bool writes(u32 j, u32 place) const {
    return asked.end(segments(j).last + 1) - 1 - place < asked.width();
  }
};

template <class Job>
struct wave_select_step {
  using sort = wave_sort_step<Job>;
  using storage = typename sort::storage;
  static constexpr bool needs_numbers = true;

  sort sorting;
  ask asked;

  WAVESORT_DEVICE void expect(u64 begin, unsigned last) const { sorting.expect(begin, last); }

  WAVESORT_DEVICE unsigned operator()(u64 origin, listed_segments segments, unsigned most, storage& shared) const {
    Job job = sorting.job;
    job.keys.skip(origin, 0);  // the output does not count from there
    return sort::sort(job, 0, small_heads{segments, asked}, most, fetched_early, shared);
  }
};

template <class Job, class Tile, class Offsets>
struct select_finish {
  wave_select_step<Job> step;
  const narrowing<Job, Tile>& blocks;
  Offsets offsets;
  plan_settings its_settings;

  [[nodiscard]] const plan_settings& settings() const { return its_settings; }
  [[nodiscard]] wave_select_step<Job> wave_step() const { return step; }
  [[nodiscard]] overlapping_groups lists(const launcher& /*run*/) const { return blocks.lists(); }
  void finish_listed(launcher& run, u64 /*longest*/) const { blocks.run_listed(run, offsets); }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
