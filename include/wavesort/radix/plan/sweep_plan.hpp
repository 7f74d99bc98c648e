// The plan for the sweep of one array (see radix/sort.hpp), which is made on the device. The map is taken from the
// survey. Once the digits are counted, the work is laid out as *rounds*: partition passes, copies, a reversal or a
// merge.
#pragma once

#include <wavesort/radix/pass/move_items.hpp>
#include <wavesort/radix/plan/map_choice.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// What one block of the survey saw of the input.
struct survey_finding {
  u64 rises_until;  ///< no key before this position is less than the one before it
  u32 falls;        ///< nonzero if the block saw nothing that rules out reversing the array
  u32 copies;       ///< the estimate of its probe for repeats (repeat_probe.hpp), or zero
};

template <class Job>
struct survey_results {
  chosen_map<Job> chosen;
  survey_finding findings[max_order_checks];
  typename Job::wide_code splitters[radix];  ///< if the map has any
};

/// The survey's results, and how many blocks produce each kind.
template <class Job>
struct survey_view {
  survey_results<Job>* results;
  unsigned maps;                    ///< blocks that choose a map: one, or zero for a plain LSD sort
  unsigned findings;                ///< blocks that check for existing order
  unsigned probes;                  ///< how many of those also probe for repeats
  unsigned items_per_grid_barrier;  ///< a grid-wide barrier takes as long as a pass over this many items
};

/// The prefix is the sorted prefix of the input, which may be empty. The tail is the rest.
enum class array_part : u8 { tail, prefix, whole };
struct sweep_round {
  item_move move;
  side from;
  side to;
  u8 pass;  ///< how many partition passes come before this round
  u8 has_next_pass;
  u8 digit;  ///< the digit of a partition pass, counted from the least significant
  array_part part;
};

struct tiling {
  u32 length;
  u32 count;
};

/// What the rounds leave unsorted.
enum class leftover : u32 { nothing, edges, buckets };

/// The digits of each key's bucket index are swept from the least significant up. With an exact map, that is an LSD
/// sort. With a coarser map, it yields the buckets of an MSB sort, and needs only one histogram for all its passes.
template <class Job>
struct sweep_plan {
  key_map<Job> map;
  u64 n;
  u64 prefix;       ///< how many leading items are already sorted or reversed; they are neither counted nor partitioned
  tiling tiles[3];  ///< of each `array_part`
  u32 reverses_input;
  u32 ties_are_identical;
  leftover leaves;
  side result;
  side prefix_side;  ///< where a merge finds the prefix; the tail is in the spare array
  u32 passes;
  u32 round_count;
  sweep_round rounds[Job::max_digits + 3];

  /// The first half of planning, which decides what the histogram counts. One wave calls together.
  WAVESORT_DEVICE void choose(const Job& job, u64 count, const survey_view<Job>& survey) {
    const digit_field whole{job.order.begin_bit, job.order.end_bit - job.order.begin_bit};
    const key_map<Job> chosen = survey.maps != 0 ? survey.results->chosen.map : key_map<Job>::of_bits(whole);
    u64 descent = 0;  // complemented, so that a maximum finds the earliest descent
    bool rises = false;
    u32 copies = 0;
    for_rows<ceil_div(max_order_checks, wave_size)>(ceil_div(survey.findings, wave_size), [&](unsigned row) {
      const unsigned check = row * wave_size + lane_id();
      const survey_finding finding = survey.results->findings[lesser(check, survey.findings - 1)];
      copies += check < survey.probes ? finding.copies : 0;
      descent = larger(descent, ~finding.rises_until);
      rises = rises || finding.falls == 0;
    });
    const u64 in_order = ~wave_greatest(descent);
    const bool reverses = ballot(rises) == 0 && in_order < count;
    const bool repeats = wave_sum(copies) > survey.probes * few_copies;
    if (lane_id() != 0) return;

    const bool merges = count - in_order <= count / tail_length_divisor &&
                        count / min_barriers_for_merging >= survey.items_per_grid_barrier;
    n = count;
    reverses_input = reverses ? 1 : 0;
    prefix = reverses ? count : in_order == count || merges ? in_order : 0;
    map = prefix == 0 ? chosen : key_map<Job>::of_bits(whole);
    if (repeats && prefix == 0) map = survey.results->chosen.if_keys_repeat;
  }

  /// The second half of planning. `varying` has a bit for each digit in which the bucket indices differ. `strays` says
  /// whether any key lay outside the map's window, and `shared_codes` whether keys with different bits may have equal
  /// codes.
  WAVESORT_DEVICE void lay_out(const Job& job, u32 varying, bool strays, bool shared_codes) {
    if (map.may_have_strays()) {
      // If all the keys have the sample's leading bits, the cheaper `bits` map is enough. Otherwise the map needs
      // edges.
      map.kind = strays ? map_kind::codes : map_kind::bits;
      map.has_edges = strays ? 1 : 0;
    }
    ties_are_identical = job.order.is_whole_key() && !shared_codes ? 1 : 0;
    leaves = !map.is_exact(job.order) ? leftover::buckets : map.has_edges ? leftover::edges : leftover::nothing;
    round_count = passes = 0;
    result = side::input;

    const bool merges = prefix != 0 && prefix != n;
    // A merge reads the prefix while it writes the output, so the two must not share memory.
    prefix_side = job.target(side::input, side::output) == side::output ? side::input : side::spare;
    if (merges && prefix_side == side::spare)
      rounds[round_count++] = {item_move::copy, side::input, side::spare, 0, 0, 0, array_part::prefix};
    sweep(job, varying, merges ? side::spare : side::output);
    if (merges && result != side::spare) append_round(item_move::copy, array_part::tail, side::spare);
    if (merges) append_round(item_move::merge, array_part::whole, side::output);
    if (reverses_input) append_round(item_move::reverse, array_part::whole, job.target(side::input, side::output));
    WAVESORT_NO_UNROLL
    while (leaves != leftover::buckets && !job.is_output(result)) {
      append_round(item_move::copy, array_part::whole, job.copy_target(result));
    }
  }

  /// If the bucket index has one digit, the buckets are listed from the histogram. Otherwise they must be found by
  /// searching the swept keys (pass/swept_buckets.hpp).
  [[nodiscard]] WAVESORT_DEVICE bool lists_by_counts() const {
    return leaves == leftover::buckets && map.digits() == 1;
  }
  [[nodiscard]] WAVESORT_DEVICE bool leaves_unlisted() const {
    return leaves != leftover::nothing && !lists_by_counts();
  }

  [[nodiscard]] WAVESORT_DEVICE item_range part(array_part which, side where) const {
    const u64 begin = which == array_part::tail ? prefix : 0;
    return {begin, (which == array_part::prefix ? prefix : n) - begin, where};
  }

 private:
  WAVESORT_DEVICE void append_round(item_move move, array_part moved, side to, unsigned digit = 0,
                                    bool has_next_pass = false) {
    rounds[round_count++] = {
        move, result, to, static_cast<u8>(passes), static_cast<u8>(has_next_pass), static_cast<u8>(digit), moved};
    result = to;
  }

  /// Appends a partition pass for each varying digit, such that the last one writes to `wanted` if that is possible.
  WAVESORT_DEVICE void sweep(const Job& job, u32 varying, side wanted) {
    WAVESORT_NO_UNROLL
    for (; varying != 0; varying &= varying - 1, ++passes) {
      const side to = job.target(result, count_ones(varying) % 2 != 0 ? wanted : other(wanted));
      append_round(item_move::partition, array_part::tail, to, bit_length(varying & (0U - varying)) - 1,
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
