// The kernels that give small groups to waves. The one for segments also validates them, and lists the longer ones for
// later kernels.
//
// The algorithm supplies an *agent*, which processes small groups. A wave has `wave_size * Items` *slots* for items,
// and each group takes a power of two of them, so a wave processes several groups at once. An agent has:
//
//   storage                                  the type of its shared memory
//   prefetch_at(begin, last)                 a hint that a group will be processed soon
//   agent(origin, groups, offered, storage)  called by a whole wave with `offered` groups, of which the first needs the
//                                            most slots. Processes as many as fit, at least one, and returns how many
#pragma once

#include <wavesort/groups/groups.hpp>
#include <wavesort/launch/faults.hpp>
#include <wavesort/tuning/tuning.hpp>
#include <wavesort/warp/match.hpp>
#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

inline constexpr unsigned max_small_segment = min_wave_size * wave_sort_shape.items;
inline constexpr unsigned max_segments_per_block = wave_sort_shape.threads * segments_per_thread;

/// An agent that asks for each segment's index, through `number_of`.
template <class Agent>
concept numbered_agent = Agent::needs_numbers;

/// An agent whose lanes have `lane_items` slots each, all for the same group.
template <class Agent>
concept one_group_per_lane = requires { Agent::lane_items; };

/// A group of 1 to `max_small_segment` items. Address arithmetic costs a third as much in 32 bits, so `begin` is
/// relative to a 64-bit *origin*.
struct alignas(8) small_segment {
  u32 begin;
  u32 last;  ///< the length less one

  /// The group needs 2^`length_bits()` slots of a wave.
  [[nodiscard]] WAVESORT_DEVICE unsigned length_bits() const { return bit_length(last); }
};

/// A list of small segments in shared memory, whose origin is a position in the array. It shares its interface with
/// `small_rows`: group j has the index `number_at(origin) + number_of(j)`, and begins at `position_of(origin) +
/// in_input(begin)` in the input.
struct listed_segments {
  const small_segment* first;
  const u16* numbers;  ///< counted from `first_number`
  u64 first_number;

  WAVESORT_DEVICE small_segment operator()(unsigned j) const { return first[j]; }
  [[nodiscard]] WAVESORT_DEVICE u64 number_of(unsigned j) const { return first_number + numbers[j]; }
  static WAVESORT_DEVICE u64 number_at(u64 /*origin*/) { return 0; }
  static WAVESORT_DEVICE u64 position_of(u64 origin) { return origin; }
  static WAVESORT_DEVICE u32 in_input(u32 begin) { return begin; }
  static WAVESORT_DEVICE u32 in_output(u32 begin, u32 position) { return begin + position; }
  static WAVESORT_DEVICE bool writes(u32 /*begin*/, u32 /*position*/) { return true; }
};

/// Small rows. Their origin is a row index, and `begin` counts rows from there. A wave takes only as many rows as
/// 32-bit offsets can address.
struct small_rows {
  unsigned length;
  u64 in_stride;
  u32 out_stride;

  WAVESORT_DEVICE small_segment operator()(unsigned j) const { return {j, length - 1}; }
  static WAVESORT_DEVICE u64 number_of(unsigned j) { return j; }
  static WAVESORT_DEVICE u64 number_at(u64 origin) { return origin; }
  [[nodiscard]] WAVESORT_DEVICE u64 position_of(u64 origin) const { return origin * in_stride; }
  [[nodiscard]] WAVESORT_DEVICE u32 in_input(u32 begin) const { return begin * static_cast<u32>(in_stride); }
  [[nodiscard]] WAVESORT_DEVICE u32 in_output(u32 begin, u32 position) const { return begin * out_stride + position; }
  static WAVESORT_DEVICE bool writes(u32 /*begin*/, u32 /*position*/) { return true; }
};

template <class Agent>
struct small_rows_kernel {
  Agent agent;
  small_rows rows;
  u64 count;
  u32 rows_in_reach;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = wave_sort_shape;
    using storage = typename Agent::storage;

    static WAVESORT_DEVICE void run(const small_rows_kernel& self, storage& shared) {
      unsigned groups_per_wave = wave_size * shape.items >> self.rows(0).length_bits();
      if constexpr (one_group_per_lane<Agent>)
        groups_per_wave = lesser(wave_size * Agent::lane_items >> self.rows(0).length_bits(), wave_size);
      const u64 at_once = lesser(groups_per_wave, self.rows_in_reach);
      const u64 wave = u64{blockIdx.x} * (shape.threads / wave_size) + wave_index();
      const u64 waves = u64{gridDim.x} * shape.threads / wave_size;
      for (u64 first = wave * at_once; first < self.count; first += waves * at_once) {
        self.agent(first, self.rows, static_cast<unsigned>(lesser(self.count - first, at_once)), shared);
      }
    }
  };
};

/// How many of `count` segments a block takes at a time. It is at least enough to fill each wave's slots once. If there
/// are enough segments to fill the GPU several times over, it rises until a wave fills its slots a few times and each
/// lane reads at least one segment's offsets.
WAVESORT_HOST_DEVICE unsigned segments_per_block(u64 n, u64 count, u64 resident_blocks) {
  constexpr unsigned threads = wave_sort_shape.threads;
  u64 to_fill_once = threads * wave_sort_shape.items;
  for (u64 held = count; held < n / larger(count, 1) * count && to_fill_once != 0; held *= 2) to_fill_once /= 2;
  const u64 in_rounds = count / (rounds_of_classifying * resident_blocks);
  const u64 wanted = larger(to_fill_once, lesser(in_rounds, larger(small_loads_per_wave * to_fill_once, threads)));
  return static_cast<unsigned>(
      lesser(ceil_div(larger(wanted, 1), handful_of_segments) * handful_of_segments, max_segments_per_block));
}

/// A block takes `chunk` neighbouring segments at a time, and divides them among its waves. Small segments are
/// processed on the spot and never listed in device memory, so neighbours that share a cache line are read together.
template <class Agent, class Offsets, class Lists>
struct classify_kernel {
  Agent agent;
  Offsets offsets;
  Lists lists;
  fault_reporter faults;
  /// One launch takes only the segments that begin in [origin, origin + reach), since `small_segment` has 32 bits.
  u64 origin;
  u32 reach;
  unsigned chunk;  ///< zero if the count is on the device, and the kernel computes it
  unsigned small_limit;
  unsigned always_listed;  ///< the lists have room for any segment up to this length, however they overlap
  bool clears_counts;      ///< only for a grid of one block

  [[nodiscard]] WAVESORT_DEVICE u64 items_to_admit(u64 length) const { return length > always_listed ? length : 0; }

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = wave_sort_shape;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned waves = threads / wave_size;
    static constexpr u64 no_fault = ~u64{0};
    static constexpr bool needs_numbers = numbered_agent<Agent>;
    using bounds = typename Offsets::bounds;

    struct storage {
      small_segment segments[max_segments_per_block];
      u16 numbers[needs_numbers ? max_segments_per_block : 1];
      typename Agent::storage finishing;
      fault faults[threads / min_wave_size];
    };

    static WAVESORT_DEVICE void run(const classify_kernel& self, storage& shared) {
      if (self.clears_counts) {
        if (threadIdx.x == 0) *self.lists.counts = {};
        __syncthreads();
      }
      const auto segments = [&] { return self.offsets.count.count(); };  // reloaded, to save registers
      const unsigned chunk = self.chunk != 0 ? self.chunk
                                             : segments_per_block(self.offsets.n, segments(),
                                                                  ceil_div<u64>(gridDim.x, rounds_of_classifying));
      const unsigned wave = wave_index();
      // A wave reports its first fault at the end. With a report inside the loop, nvcc treats the whole loop as
      // divergent.
      fault& found = shared.faults[wave];
      if (lane_id() == 0) found.index = no_fault;
      const unsigned part = wave_max(ceil_div(chunk, waves));
      small_segment* const listed = shared.segments + wave * wave_size * segments_per_thread;
      u16* const numbers = shared.numbers + (needs_numbers ? wave * wave_size * segments_per_thread : 0);
      for (u64 first = (u64{blockIdx.x} * waves + wave) * part; first < segments();
           first += u64{gridDim.x} * waves * part) {
        const unsigned count =
            classify(self, first, static_cast<unsigned>(lesser(segments() - first, part)), listed, numbers, found);
        for (unsigned done = 0; done < count;) {
          done += self.agent(self.origin, listed_segments{listed + done, numbers + (needs_numbers ? done : 0), first},
                             count - done, shared.finishing);
        }
      }
      if (lane_id() == 0 && found.index != no_fault) self.faults.report(found);
    }

    /// Reads `count` segments. Pushes the long ones to the work lists, and writes the small ones to `listed` in
    /// descending order of `length_bits`. Returns the number of small ones.
    static WAVESORT_DEVICE unsigned classify(const classify_kernel& self, u64 first, unsigned count,
                                             small_segment* listed, [[maybe_unused]] u16* numbers, fault& found) {
      const unsigned lane = threadIdx.x % wave_size;
      const auto for_mine = [&](auto body) { for_rows<segments_per_thread, 1>(ceil_div(count, wave_size), body); };
      bounds read[segments_per_thread]{};
      for_mine([&](unsigned i) { read[i] = self.offsets[first + lesser(i * wave_size + lane, count - 1)]; });
      small_segment mine[segments_per_thread]{};
      unsigned classes[segments_per_thread]{};  // `length_bits` plus one, or zero once it is in `listed`
      u64 long_lengths[segments_per_thread]{};
      u64 long_items = 0;
      unsigned bad = count;
      for_mine([&](unsigned i) {
        const auto begin = static_cast<u64>(read[i].begin);
        const u64 length = static_cast<u64>(read[i].end) - begin;
        if (i * wave_size + lane >= count || read[i].end < read[i].begin) return;
        if (self.offsets.is_fault(read[i])) {
          bad = lesser(bad, i * wave_size + lane);
        } else if (begin - self.origin >= self.reach) {
          return;
        } else if (length > self.small_limit) {
          long_lengths[i] = length;
          long_items += self.items_to_admit(length);
        } else if (length != 0) {
          mine[i] = {static_cast<u32>(begin - self.origin), static_cast<u32>(length - 1)};
          classes[i] = mine[i].length_bits() + 1;
          if (length <= longest_early_prefetch) self.agent.prefetch_at(begin, mine[i].last);
        }
      });
      if (self.small_limit != self.always_listed || ballot(bad != count || long_items != 0) != 0) {
        const bool admitted = admit(self, first, count, bad, long_items, found);
        for_mine([&](unsigned i) {
          if (long_lengths[i] != 0 && (admitted || long_lengths[i] <= self.always_listed))
            self.lists.push_segment(first + i * wave_size + lane, static_cast<u64>(read[i].begin), long_lengths[i]);
        });
      }

      unsigned written = 0;
      for (;;) {
        unsigned top = 0;
        for_mine([&](unsigned i) { top = larger(top, classes[i]); });
        top = wave_max(top);
        if (top == 0) break;
        for_mine([&](unsigned i) {
          const lane_mask peers = ballot(classes[i] == top);
          if (classes[i] == top) {
            const unsigned position = written + count_lanes(peers & ((lane_mask{1} << lane) - 1));
            listed[position] = mine[i];
            if constexpr (needs_numbers) numbers[position] = static_cast<u16>(i * wave_size + lane);
            classes[i] = 0;
          }
          written += count_lanes(peers);
        });
      }
      wave_barrier();
      return written;
    }

    /// Returns whether the work lists have capacity for this wave's long segments. Stores a fault in `found` for the
    /// first of the lanes' `bad` segments, or else for an overlap.
    static WAVESORT_DEVICE bool admit(const classify_kernel& self, u64 first, unsigned count, unsigned bad,
                                      [[maybe_unused]] u64 items, fault& found) {
      const u64 n = self.offsets.n;
      bad = ~wave_max(~bad);
      items = warp_scan<u64, wave_size>::total(items);
      bool fits = true;
      if (lane_id() == 0) {
        u64 total = 0;
        if constexpr (!Lists::takes_any_overlap) {
          if (items != 0) total = admit_items(&self.lists.counts->admitted, items, n);
          fits = total <= n;
        }
        const bool is_bad = bad != count && self.origin == 0;  // every launch sees it
        if ((is_bad || !fits) && found.index == no_fault) {
          found =
              is_bad ? self.offsets.fault_of(first + bad) : fault{fault::overlap, first, static_cast<i64>(total), n};
        }
      }
      return ballot(!fits) == 0;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
