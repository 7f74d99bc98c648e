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

  /// The whole wave calls. `segment_at(j)` is its j-th segment, never empty; a wave with too few repeats its last.
  template <class SegmentAt>
  static WAVESORT_DEVICE void run(const Job& job, unsigned length_bits, SegmentAt segment_at, storage& shared) {
    const wave_slots slots{shared.slots + padded((threadIdx.x - threadIdx.x % wave_size) * items), length_bits};
    // Calls `body(i, begin, offset, slot)` for each of this lane's slots. One past its segment's end stands for the
    // last item again, and repeats that item's loads and stores, which costs less than a branch.
    const auto for_slots = [&](auto body) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < items; ++i) {
        const unsigned slot = striped(i);
        const small_segment segment = segment_at(slot >> length_bits);
        const unsigned offset = lesser(slots.offset(slot), segment.length() - 1);
        body(i, segment.begin(), offset, slot - slots.offset(slot) + offset);
      }
    };

    typename Job::key keys[items];
    bool filled[items];
    for_slots([&](unsigned i, u64 begin, unsigned offset, unsigned slot) {
      keys[i] = job.keys.at(side::input, begin).get(offset);
      filled[i] = slot == striped(i);
    });
    word codes[items];
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) codes[i] = job.order(keys[i]);
    if (!sort_by_leading_bits(slots, codes, filled)) {
      sort<ranked_code<code>>(
          slots, [&](unsigned i) { return filled[i] ? codes[i] : ~word{0}; },
          [](word whole, unsigned offset) { return ranked_code<code>(static_cast<code>(whole), offset); },
          [](const ranked_code<code>& item) { return item.position(); });
    }

    WAVESORT_NO_UNROLL
    for (unsigned part = 0; part < larger(Job::value_pieces, 1); ++part) {
      [[maybe_unused]] typename Job::piece values[items];
      for_slots([&](unsigned i, u64 begin, unsigned /*offset*/, unsigned slot) {
        const unsigned source = slots.offset(static_cast<unsigned>(slots[slot]));
        if (part == 0) keys[i] = job.keys.at(side::input, begin).get(source);
        if constexpr (Job::has_values) values[i] = input_value(job, begin, source, part);
      });
      wave_barrier();  // in place, all are read before any is written
      for_slots([&](unsigned i, u64 begin, unsigned offset, unsigned /*slot*/) {
        if (part == 0) job.keys.at(side::output, begin).set(offset, keys[i]);
        if constexpr (Job::has_values) job.values.at(side::output, begin).set(offset, values[i], part);
      });
    }
  }

 private:
  struct wave_slots {
    word* words;
    unsigned length_bits;

    WAVESORT_DEVICE word& operator[](unsigned slot) const { return words[padded(slot)]; }
    [[nodiscard]] WAVESORT_DEVICE unsigned offset(unsigned slot) const { return slot & ((1U << length_bits) - 1); }
  };

  static WAVESORT_DEVICE unsigned striped(unsigned i) { return i * wave_size + threadIdx.x % wave_size; }

  /// Sorts each segment's `join(word_of(i), offset)`, and leaves `result` of each in its slot. An empty slot has the
  /// greatest word, and its offset puts it after any item that has that word too.
  template <class Item, class WordOf, class Join, class Result>
  static WAVESORT_DEVICE void sort(const wave_slots& slots, WordOf word_of, Join join, Result result) {
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) slots[striped(i)] = word_of(i);
    wave_barrier();
    const unsigned first = threadIdx.x % wave_size * items;
    word* const mine = &slots[first];
    Item sorted[items];
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) sorted[i] = join(mine[i], slots.offset(first + i));
    warp_bitonic_sort<Item, wave_size, items>().sort_runs(sorted, 1U << slots.length_bits, distinct_less{});
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) mine[i] = result(sorted[i]);
    wave_barrier();
  }

  /// Sorts 32-bit words of the leading bits that vary above the offset, at a third of the cost of whole codes. Returns
  /// whether that settled the order.
  static WAVESORT_DEVICE bool sort_by_leading_bits(const wave_slots& slots, const word (&codes)[items],
                                                   const bool (&filled)[items]) {
    const word first = item_from<wave_size>(codes[0], 0);
    word differences = 0;
    WAVESORT_UNROLL
    for (const word mine : codes) differences |= mine ^ first;
    const unsigned dropped = excess(wave_max(bit_length(differences)), 32 - slots.length_bits);
    sort<u32>(
        slots, [&](unsigned i) { return filled[i] ? static_cast<u32>(codes[i] >> dropped) : ~0U; },
        [&](word leading, unsigned offset) { return static_cast<u32>(leading) << slots.length_bits | offset; },
        [](u32 item) { return item; });
    if (ballot((differences & low_bits<word>(dropped)) != 0) == 0) return true;

    bool tie = false;
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) {
      const auto apart = static_cast<u32>(slots[striped(i)] ^ slots[excess(striped(i), 1)]) >> slots.length_bits;
      tie = tie || (filled[i] && slots.offset(striped(i)) != 0 && apart == 0);
    }
    wave_barrier();
    return ballot(tie) == 0;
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
          return small_segment(lesser(first + j, self.rows - 1) * self.length, self.length);
        };
        small_sort<Job>::run(self.job, length_bits, row_at, shared);
      }
    }
  };
};

}  // namespace wavesort::detail
