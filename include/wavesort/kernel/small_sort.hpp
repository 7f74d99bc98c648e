// One wave sorts several short segments at once, in registers.
#pragma once

#include <wavesort/kernel/ranked_code.hpp>
#include <wavesort/kernel/tile_io.hpp>
#include <wavesort/warp/bitonic_sort.hpp>

namespace wavesort::detail {

/// A segment of the input, of at most `max_small_segment` items, in one word.
class small_segment {
 public:
  small_segment() = default;
  WAVESORT_DEVICE small_segment(u64 begin, unsigned length) : word_(begin << 16 | length) {}
  [[nodiscard]] WAVESORT_DEVICE u64 begin() const { return word_ >> 16; }
  [[nodiscard]] WAVESORT_DEVICE unsigned length() const { return static_cast<u16>(word_); }

 private:
  u64 word_;
};

inline constexpr unsigned max_small_segment = min_wave_size * small_sort_shape.items;

/// Each segment gets a run of slots, a power of two long. Memory is read and written with consecutive slots in
/// consecutive lanes, and the network wants them in one lane, so codes go in and positions come out through shared
/// memory.
template <class Job>
class small_sort {
  static constexpr unsigned threads = small_sort_shape.threads;
  static constexpr unsigned items = small_sort_shape.items;
  using code = typename Job::code;
  using word = std::conditional_t<(sizeof(code) < 4), u32, code>;

  /// A gap after every 32 words keeps both orders of access clear of bank conflicts.
  static WAVESORT_HOST_DEVICE constexpr unsigned padded(unsigned slot) { return slot + slot / 32; }

 public:
  struct storage {
    word slots[padded(threads * items)];
  };

  /// How many segments of up to 2^`length_bits` items one call sorts.
  static WAVESORT_DEVICE unsigned segments_a_wave(unsigned length_bits) { return wave_size * items >> length_bits; }

  /// The whole wave calls. `segment_at(j)` is its j-th segment, which may be empty.
  template <class SegmentAt>
  static WAVESORT_DEVICE void run(const Job& job, unsigned length_bits, SegmentAt segment_at, storage& shared) {
    const unsigned lane = threadIdx.x % wave_size;
    word* const slots = shared.slots + padded((threadIdx.x - lane) * items);
    const unsigned offset_mask = (1U << length_bits) - 1;
    // Calls `body(i, begin, offset)` for each of this lane's slots that has an item.
    const auto for_items = [&](auto body) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < items; ++i) {
        const unsigned slot = i * wave_size + lane;
        const small_segment segment = segment_at(slot >> length_bits);
        if ((slot & offset_mask) < segment.length()) body(i, segment.begin(), slot & offset_mask);
      }
    };

    typename Job::key keys[items]{};
    bool filled[items]{};
    for_items([&](unsigned i, u64 begin, unsigned offset) {
      keys[i] = job.keys.at(side::input, begin).get(offset);
      filled[i] = true;
    });
    // An empty slot gets the greatest code. Its position puts it after any item that has that code too.
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) {
      slots[padded(i * wave_size + lane)] = filled[i] ? job.order(keys[i]) : static_cast<code>(~code{0});
    }
    wave_barrier();
    ranked_code<code> ranked[items];
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) {
      ranked[i] = {static_cast<code>(slots[padded(lane * items) + i]), (lane * items + i) & offset_mask};
    }
    warp_bitonic_sort<ranked_code<code>, wave_size, items>().sort_runs(ranked, offset_mask + 1, distinct_less{});
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) slots[padded(lane * items) + i] = ranked[i].position();
    wave_barrier();

    const auto source = [&](unsigned i) { return static_cast<unsigned>(slots[padded(i * wave_size + lane)]); };
    WAVESORT_NO_UNROLL
    for (unsigned part = 0; part < larger(Job::value_pieces, 1); ++part) {
      [[maybe_unused]] typename Job::piece values[items]{};
      for_items([&](unsigned i, u64 begin, unsigned /*offset*/) {
        if (part == 0) keys[i] = job.keys.at(side::input, begin).get(source(i));
        if constexpr (Job::has_values) values[i] = input_value(job, begin, source(i), part);
      });
      wave_barrier();  // in place, all are read before any is written
      for_items([&](unsigned i, u64 begin, unsigned offset) {
        if (part == 0) job.keys.at(side::output, begin).set(offset, keys[i]);
        if constexpr (Job::has_values) job.values.at(side::output, begin).set(offset, values[i], part);
      });
    }
  }
};

/// Rows of equal length need neither offsets nor classes.
template <class Job>
struct small_rows_kernel {
  Job job;
  u64 rows;
  unsigned length;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = small_sort_shape;
    static constexpr unsigned threads = shape.threads;
    using storage = typename small_sort<Job>::storage;

    static WAVESORT_DEVICE void run(const small_rows_kernel& self, storage& shared) {
      const unsigned length_bits = bit_length(self.length - 1);
      const u64 at_once = small_sort<Job>::segments_a_wave(length_bits);
      const u64 wave = (u64{blockIdx.x} * threads + threadIdx.x) / wave_size;
      const u64 waves = u64{gridDim.x} * threads / wave_size;
      for (u64 first = wave * at_once; first < self.rows; first += waves * at_once) {
        const auto row_at = [&](unsigned j) {
          return small_segment((first + j) * self.length, first + j < self.rows ? self.length : 0);
        };
        small_sort<Job>::run(self.job, length_bits, row_at, shared);
      }
    }
  };
};

}  // namespace wavesort::detail
