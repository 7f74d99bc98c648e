// The plan for one array, made on the device: chosen from the survey, and laid out in stages once the digits are
// counted.
#pragma once

#include <wavesort/radix/pass/move_items.hpp>
#include <wavesort/radix/plan/map_choice.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// What one block of the survey saw of the input's order.
struct order_finding {
  u64 rises_until;  ///< no key before this position is less than the one before it
  u64 falls;        ///< none is greater
};

template <class Job>
struct survey_results {
  key_map<Job> map;
  order_finding findings[most_order_checks];
  typename Job::wide_code splitters[radix];  ///< if the map has any
};

/// A survey's results, and how many of each kind it has.
template <class Job>
struct survey_view {
  survey_results<Job>* results;
  unsigned maps;  ///< one, or zero for a plain LSD sort
  unsigned findings;
  unsigned items_per_grid_barrier;  ///< a wait for the whole GPU takes as long as a pass over this many items
};

/// The head is the sorted prefix, which may be empty. The tail is the rest.
enum class array_part : u8 { tail, head, whole };
struct sweep_stage {
  item_move move;
  side from;
  side to;
  u8 pass;  ///< how many partitions come before it
  u8 has_next_pass;
  u8 digit;  ///< of a partition, counted from the least significant
  array_part part;
};

struct tiling {
  u32 length;
  u32 count;
};

/// What the stages leave to be sorted.
enum class leftover : u32 { nothing, edges, buckets };

/// The digits of each key's step are swept from the least significant up. With an exact map that is an LSD sort. With
/// a coarser one it leaves the buckets of an MSB sort, for the cost of one histogram.
template <class Job>
struct sweep_plan {
  key_map<Job> map;
  u64 n;
  u64 head;  ///< the items before this are in order already, or in reverse, and are neither counted nor partitioned
  tiling tiles[3];  ///< of each `array_part`
  u32 falls;
  u32 ties_are_identical;
  leftover leaves;
  side result;
  side head_side;  ///< where a merge finds the head; the tail is in the spare array
  u32 passes;
  u32 stage_count;
  sweep_stage stages[Job::max_digits + 3];

  /// The first half of the plan, which says what to count. One wave calls together.
  WAVESORT_DEVICE void choose(const Job& job, u64 count, const survey_view<Job>& survey) {
    const digit_place whole{job.order.begin_bit, job.order.end_bit - job.order.begin_bit};
    const key_map<Job> chosen = survey.maps != 0 ? survey.results->map : key_map<Job>::of_bits(whole);
    u64 descent = 0;  // a complement, so that it is found as the greatest
    bool rises = false;
    for_rows<ceil_div(most_order_checks, wave_size)>(ceil_div(survey.findings, wave_size), [&](unsigned row) {
      const order_finding finding = survey.results->findings[lesser(row * wave_size + lane_id(), survey.findings - 1)];
      descent = larger(descent, ~finding.rises_until);
      rises = rises || finding.falls == 0;
    });
    const u64 in_order = ~wave_greatest(descent);
    const bool reverses = ballot(rises) == 0 && in_order < count;
    if (lane_id() != 0) return;

    const bool merges =
        count - in_order <= count / longest_tail && count / waits_for_merging >= survey.items_per_grid_barrier;
    n = count;
    falls = reverses ? 1 : 0;
    head = reverses ? count : in_order == count || merges ? in_order : 0;
    map = head == 0 ? chosen : key_map<Job>::of_bits(whole);
  }

  /// The second half. `varying` has a bit for each digit that not all the steps share, and `strays` says whether any
  /// key lay outside the map's window.
  WAVESORT_DEVICE void lay_out(const Job& job, u32 varying, bool strays, bool shared_codes) {
    if (map.may_have_strays()) {
      // The sample's shared prefix either was everyone's, which makes the passes cheaper, or needs edges after all.
      map.kind = strays ? map_kind::codes : map_kind::bits;
      map.has_edges = strays ? 1 : 0;
    }
    ties_are_identical = job.order.is_whole_key() && !shared_codes ? 1 : 0;
    leaves = !map.is_exact(job.order) ? leftover::buckets : map.has_edges ? leftover::edges : leftover::nothing;
    stage_count = passes = 0;
    result = side::input;

    const bool merges = head != 0 && head != n;
    // A merge reads all of the head while it writes the output.
    head_side = job.target(side::input, side::output) == side::output ? side::input : side::spare;
    if (merges && head_side == side::spare)
      stages[stage_count++] = {item_move::copy, side::input, side::spare, 0, 0, 0, array_part::head};
    sweep(job, varying, merges ? side::spare : side::output);
    if (merges && result != side::spare) move_on(item_move::copy, array_part::tail, side::spare);
    if (merges) move_on(item_move::merge, array_part::whole, side::output);
    if (falls) move_on(item_move::reverse, array_part::whole, job.target(side::input, side::output));
    WAVESORT_NO_UNROLL
    while (leaves != leftover::buckets && !job.is_output(result)) {
      move_on(item_move::copy, array_part::whole, job.copy_target(result));
    }
  }

  /// The buckets of a step of one digit are listed from its counts. Others must be looked for in the swept keys.
  [[nodiscard]] WAVESORT_DEVICE bool lists_by_counts() const {
    return leaves == leftover::buckets && map.digits() == 1;
  }
  [[nodiscard]] WAVESORT_DEVICE bool leaves_unlisted() const {
    return leaves != leftover::nothing && !lists_by_counts();
  }

  [[nodiscard]] WAVESORT_DEVICE item_range part(array_part which, side where) const {
    const u64 begin = which == array_part::tail ? head : 0;
    return {begin, (which == array_part::head ? head : n) - begin, where};
  }

 private:
  WAVESORT_DEVICE void move_on(item_move move, array_part moved, side to, unsigned digit = 0,
                               bool has_next_pass = false) {
    stages[stage_count++] = {
        move, result, to, static_cast<u8>(passes), static_cast<u8>(has_next_pass), static_cast<u8>(digit), moved};
    result = to;
  }

  /// Ends on the `wanted` side if it can.
  WAVESORT_DEVICE void sweep(const Job& job, u32 varying, side wanted) {
    WAVESORT_NO_UNROLL
    for (; varying != 0; varying &= varying - 1, ++passes) {
      const side to = job.target(result, count_ones(varying) % 2 != 0 ? wanted : other(wanted));
      move_on(item_move::partition, array_part::tail, to, bit_length(varying & (0U - varying)) - 1,
              count_ones(varying) > 1);
    }
  }
};

/// Copies a plan between device memory and shared memory. The block's `Threads` threads call together.
template <unsigned Threads, class Job>
WAVESORT_DEVICE void copy_plan(sweep_plan<Job>& to, const sweep_plan<Job>& from) {
  WAVESORT_NO_UNROLL
  for (unsigned at = threadIdx.x * 4; at < sizeof(from); at += Threads * 4) {
    copy_bytes(reinterpret_cast<std::byte*>(&to) + at, reinterpret_cast<const std::byte*>(&from) + at, 4);
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
