// The kernels that give small groups to waves. The one for segments also checks them, and lists those that are longer.
//
// An `Agent` finishes small groups. It has a `storage` for shared memory, a hint `expect(begin, last)`, and
// `agent(origin, groups, most, storage)`, which a whole wave calls. That finishes the first of `most` groups and as
// many more as fit, none of which has more `length_bits`, and returns how many. It may also have:
//
//   needs_numbers          if it asks which segment each is
//   lane_items             a lane's slots, if no two groups can share a lane
#pragma once

#include <wavesort/groups/groups.hpp>
#include <wavesort/launch/faults.hpp>
#include <wavesort/tuning/tuning.hpp>
#include <wavesort/warp/match.hpp>
#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

inline constexpr unsigned max_small_segment = min_wave_size * wave_sort_shape.items;
inline constexpr unsigned most_segments_a_block = wave_sort_shape.threads * segments_per_thread;

/// A group of 1 to `max_small_segment` items. An address costs a third as much from 32 bits, so `begin` counts from an
/// origin near by.
struct alignas(8) small_segment {
  u32 begin;
  u32 last;  ///< the length less one

  /// It needs 2^`length_bits()` slots of a wave.
  [[nodiscard]] WAVESORT_DEVICE unsigned length_bits() const { return bit_length(last); }
};

/// Small segments in shared memory. Their origin is a position. For them and for `small_rows`, group j has the number
/// `number_at(origin) + number_of(j)`, and begins at `position_of(origin) + in_input(begin)` in the input.
struct listed_segments {
  const small_segment* first;
  const u16* numbers;  ///< counted from `first_number`
  u64 first_number;

  WAVESORT_DEVICE small_segment operator()(unsigned j) const { return first[j]; }
  [[nodiscard]] WAVESORT_DEVICE u64 number_of(unsigned j) const { return first_number + numbers[j]; }
  static WAVESORT_DEVICE u64 number_at(u64 /*origin*/) { return 0; }
  static WAVESORT_DEVICE u64 position_of(u64 origin) { return origin; }
  static WAVESORT_DEVICE u32 in_input(u32 begin) { return begin; }
  static WAVESORT_DEVICE u32 in_output(u32 begin, u32 place) { return begin + place; }
  static WAVESORT_DEVICE bool writes(u32 /*begin*/, u32 /*place*/) { return true; }
};

/// Small rows. Their origin is a row, and a `begin` counts rows from there. A wave takes only as many as 32 bits reach.
struct small_rows {
  unsigned length;
  u64 in_stride;
  u32 out_stride;

  WAVESORT_DEVICE small_segment operator()(unsigned j) const { return {j, length - 1}; }
  static WAVESORT_DEVICE u64 number_of(unsigned j) { return j; }
  static WAVESORT_DEVICE u64 number_at(u64 origin) { return origin; }
  [[nodiscard]] WAVESORT_DEVICE u64 position_of(u64 origin) const { return origin * in_stride; }
  [[nodiscard]] WAVESORT_DEVICE u32 in_input(u32 begin) const { return begin * static_cast<u32>(in_stride); }
  [[nodiscard]] WAVESORT_DEVICE u32 in_output(u32 begin, u32 place) const { return begin * out_stride + place; }
  static WAVESORT_DEVICE bool writes(u32 /*begin*/, u32 /*place*/) { return true; }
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
      unsigned fitting = wave_size * shape.items >> self.rows(0).length_bits();
      if constexpr (requires { Agent::lane_items; })
        fitting = lesser(wave_size * Agent::lane_items >> self.rows(0).length_bits(), wave_size);
      const u64 at_once = lesser(fitting, self.rows_in_reach);
      const u64 wave = u64{blockIdx.x} * (shape.threads / wave_size) + wave_index();
      const u64 waves = u64{gridDim.x} * shape.threads / wave_size;
      for (u64 first = wave * at_once; first < self.count; first += waves * at_once) {
        self.agent(first, self.rows, static_cast<unsigned>(lesser(self.count - first, at_once)), shared);
      }
    }
  };
};

/// How many of `count` segments a block takes at a time: enough to give each of its waves work. While that leaves
/// several rounds of blocks, as many as give a wave a few loads, and one a lane at least.
WAVESORT_HOST_DEVICE unsigned segments_a_block(u64 n, u64 count, u64 resident_blocks) {
  constexpr unsigned threads = wave_sort_shape.threads;
  u64 one_load = threads * wave_sort_shape.items;
  for (u64 held = count; held < n / larger(count, 1) * count && one_load != 0; held *= 2) one_load /= 2;
  const u64 in_rounds = count / (rounds_of_classifying * resident_blocks);
  const u64 wanted = larger(one_load, lesser(in_rounds, larger(small_loads_a_wave * one_load, threads)));
  return static_cast<unsigned>(
      lesser(ceil_div(larger(wanted, 1), handful_of_segments) * handful_of_segments, most_segments_a_block));
}

/// A block takes `chunk` neighbouring segments at a time, and each of its waves a part of them. The small ones never
/// reach a list in device memory, and are finished while their neighbours share cache lines with them.
template <class Agent, class Offsets, class Lists>
struct classify_kernel {
  Agent agent;
  Offsets offsets;
  Lists lists;
  fault_reporter faults;
  /// One launch takes only the segments that begin in the `reach` items from `origin`. See `small_segment`.
  u64 origin;
  u32 reach;
  unsigned chunk;  ///< zero where the count is on the device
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
    static constexpr bool needs_numbers = requires { Agent::needs_numbers; };
    using bounds = typename Offsets::bounds;

    struct storage {
      small_segment segments[most_segments_a_block];
      u16 numbers[needs_numbers ? most_segments_a_block : 1];
      typename Agent::storage finishing;
      fault faults[threads / min_wave_size];
    };

    static WAVESORT_DEVICE void run(const classify_kernel& self, storage& shared) {
      if (self.clears_counts) {
        if (threadIdx.x == 0) *self.lists.counts = {};
        __syncthreads();
      }
      const auto segments = [&] { return self.offsets.count.count(); };  // read again, which spares its registers
      const unsigned chunk = self.chunk != 0 ? self.chunk
                                             : segments_a_block(self.offsets.n, segments(),
                                                                ceil_div<u64>(gridDim.x, rounds_of_classifying));
      const unsigned wave = wave_index();
      // A wave reports its first fault at the end. With a report in the loop, nvcc takes all of the loop to diverge.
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

    /// Leaves the small ones of `count` segments in `listed`, those with the most `length_bits` first. Returns how
    /// many.
    static WAVESORT_DEVICE unsigned classify(const classify_kernel& self, u64 first, unsigned count,
                                             small_segment* listed, [[maybe_unused]] u16* numbers, fault& found) {
      const unsigned lane = threadIdx.x % wave_size;
      const auto for_mine = [&](auto body) { for_rows<segments_per_thread, 1>(ceil_div(count, wave_size), body); };
      bounds read[segments_per_thread]{};
      for_mine([&](unsigned i) { read[i] = self.offsets[first + lesser(i * wave_size + lane, count - 1)]; });
      small_segment mine[segments_per_thread]{};
      unsigned classes[segments_per_thread]{};  // one more than `length_bits`, while it waits for a place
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
          if (length <= fetched_early) self.agent.expect(begin, mine[i].last);
        }
      });
      if (self.small_limit != self.always_listed || ballot(bad != count || long_items != 0) != 0) {
        const bool admitted = admit(self, first, count, bad, long_items, found);
        for_mine([&](unsigned i) {
          if (long_lengths[i] != 0 && (admitted || long_lengths[i] <= self.always_listed))
            self.lists.push_segment(first + i * wave_size + lane, static_cast<u64>(read[i].begin), long_lengths[i]);
        });
      }

      unsigned placed = 0;
      for (;;) {
        unsigned top = 0;
        for_mine([&](unsigned i) { top = larger(top, classes[i]); });
        top = wave_max(top);
        if (top == 0) break;
        for_mine([&](unsigned i) {
          const lane_mask peers = ballot(classes[i] == top);
          if (classes[i] == top) {
            const unsigned place = placed + count_lanes(peers & ((lane_mask{1} << lane) - 1));
            listed[place] = mine[i];
            if constexpr (needs_numbers) numbers[place] = static_cast<u16>(i * wave_size + lane);
            classes[i] = 0;
          }
          placed += count_lanes(peers);
        });
      }
      wave_barrier();
      return placed;
    }

    /// Says whether the lists have room for this wave's long segments. Notes an overlap, or the first of the wave's
    /// `bad` segments.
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
