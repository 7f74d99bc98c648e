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

/// In the network each segment has a run of slots, a power of two long, with consecutive slots in one lane. Memory
/// wants consecutive items in consecutive lanes and no padding, so codes go in and sources come out through shared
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

  /// The whole wave calls, to sort `count` segments. `segment_at(j)` gives one, which is not empty.
  template <class SegmentAt>
  static WAVESORT_DEVICE void run(const Job& job, unsigned length_bits, unsigned count, SegmentAt segment_at,
                                  storage& shared) {
    wave_load load{shared.slots + padded((threadIdx.x - threadIdx.x % wave_size) * items), length_bits};
    load.lay_out(count, segment_at);
    const auto keys_in = job.keys.at(side::input, 0);
    typename Job::key keys[items]{};
    load.for_items([&](unsigned i) { keys[i] = keys_in.get(load.index[i]); });
    if constexpr (Job::has_values) {
      if (!generates_values(job, side::input)) {
        load.for_items([&](unsigned i) { job.values.at(side::input, 0).expect(load.index[i]); });
      }
    }
    word codes[items]{};
    load.for_items([&](unsigned i) { codes[i] = job.order(keys[i]); });
    if (!sort_by_leading_bits(load, codes)) {
      sort<ranked_code<code>>(
          load, [&](unsigned i) { return job.order(keys_in.get(load.index[i])); },
          [](word whole, unsigned offset) { return ranked_code<code>(static_cast<code>(whole), offset); },
          [](const ranked_code<code>& item) { return item.position(); });
    }

    move(load, keys_in, job.keys.at(side::output, 0), job);
  }

 private:
  /// The items that this lane loads and stores. They are dealt out as if every segment were as long as the longest. A
  /// place past the end of its segment, or past the last segment, stands for the last item again and repeats its loads
  /// and stores, which costs less than a branch.
  struct wave_load {
    word* words;
    unsigned length_bits;
    unsigned rows = 0;
    unsigned repeats = 0;  ///< a bit a row
    u64 index[items]{};
    unsigned slot[items]{};

    template <class SegmentAt>
    WAVESORT_DEVICE void lay_out(unsigned count, SegmentAt segment_at) {
      const unsigned lane = threadIdx.x % wave_size;
      unsigned longest = 1U << length_bits;
      if (count <= wave_size) longest = wave_max(segment_at(lesser(lane, count - 1)).length());
      rows = ceil_div(count * longest, wave_size);
      // Dividing by multiplying is exact while place * longest < 2^20.
      const unsigned reciprocal = ceil_div(1U << 20, longest);
      for_items([&](unsigned i) {
        const unsigned place = lesser(i * wave_size + lane, count * longest - 1);
        const unsigned j = place * reciprocal >> 20;
        const small_segment segment = segment_at(j);
        const unsigned offset = lesser(place - j * longest, segment.length() - 1);
        if (j * longest + offset != i * wave_size + lane) repeats |= 1U << i;
        index[i] = segment.begin() + offset;
        slot[i] = (j << length_bits) + offset;
      });
    }

    template <class Body>
    WAVESORT_DEVICE void for_items(Body body) const {
      for_rows<items, 3>(rows, body);
    }

    WAVESORT_DEVICE word& operator[](unsigned at) const { return words[padded(at)]; }
    [[nodiscard]] WAVESORT_DEVICE unsigned offset(unsigned at) const { return at & ((1U << length_bits) - 1); }
  };

  /// Sorts each segment's `join(word_of(i), offset)`, and leaves `result` of each in its slot. An empty slot has the
  /// greatest word, and its offset puts it after any item that has that word too.
  template <class Item, class WordOf, class Join, class Result>
  static WAVESORT_DEVICE void sort(const wave_load& load, WordOf word_of, Join join, Result result) {
    const unsigned first = threadIdx.x % wave_size * items;
    word* const mine = &load[first];
    wave_barrier();
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) mine[i] = ~word{0};
    wave_barrier();
    load.for_items([&](unsigned i) {
      const word code_word = word_of(i);
      if ((load.repeats >> i & 1) == 0) load[load.slot[i]] = code_word;
    });
    wave_barrier();
    Item sorted[items];
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) sorted[i] = join(mine[i], load.offset(first + i));
    warp_bitonic_sort<Item, wave_size, items>().sort_runs(sorted, 1U << load.length_bits, distinct_less{});
    WAVESORT_UNROLL
    for (unsigned i = 0; i < items; ++i) mine[i] = result(sorted[i]);
    wave_barrier();
  }

  /// Sorts 32-bit words of the leading bits that vary above the offset, at a third of the cost of whole codes. Returns
  /// whether that settled the order.
  static WAVESORT_DEVICE bool sort_by_leading_bits(const wave_load& load, const word (&codes)[items]) {
    const word first = item_from<wave_size>(codes[0], 0);
    word differences = 0;
    load.for_items([&](unsigned i) { differences |= codes[i] ^ first; });
    const unsigned dropped = excess(wave_max(bit_length(differences)), 32 - load.length_bits);
    sort<u32>(
        load, [&](unsigned i) { return static_cast<u32>(codes[i] >> dropped); },
        [&](word leading, unsigned offset) { return static_cast<u32>(leading) << load.length_bits | offset; },
        [](u32 item) { return item; });
    if (ballot((differences & low_bits<word>(dropped)) != 0) == 0) return true;

    u32 nearest = ~0U;
    load.for_items([&](unsigned i) {
      const unsigned slot = load.slot[i];
      const auto apart = static_cast<u32>(load[slot] ^ load[excess(slot, 1)]);
      nearest = lesser(nearest, load.offset(slot) == 0 ? ~0U : apart);
    });
    return ballot(nearest >> load.length_bits == 0) == 0;
  }

  /// Brings each item from its source.
  template <class Keys>
  static WAVESORT_DEVICE void move(const wave_load& load, const Keys& keys_in, const Keys& keys_out, const Job& job) {
    const auto source = [&](unsigned i) { return load.offset(static_cast<unsigned>(load[load.slot[i]])); };
    u64 from[items]{};
    load.for_items([&](unsigned i) { from[i] = load.index[i] + source(i) - load.offset(load.slot[i]); });
    WAVESORT_NO_UNROLL
    for (unsigned part = 0; part < larger(Job::value_pieces, 1); ++part) {
      typename Job::key keys[items]{};
      [[maybe_unused]] typename Job::piece values[items]{};
      if (part == 0) load.for_items([&](unsigned i) { keys[i] = keys_in.get(from[i]); });
      if constexpr (Job::has_values) {
        if (generates_values(job, side::input)) {
          load.for_items([&](unsigned i) { values[i] = position_as_value<Job>(source(i)); });
        } else {
          const auto values_in = job.values.at(side::input, 0);
          load.for_items([&](unsigned i) { values[i] = values_in.get(from[i], part); });
        }
      }
      wave_barrier();  // in place, all are read before any is written
      load.for_items([&](unsigned i) {
        if (part == 0) keys_out.set(load.index[i], keys[i]);
        if constexpr (Job::has_values) job.values.at(side::output, 0).set(load.index[i], values[i], part);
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
        const auto row_at = [&](unsigned j) { return small_segment((first + j) * self.length, self.length); };
        const auto count = static_cast<unsigned>(lesser(self.rows - first, at_once));
        small_sort<Job>::run(self.job, length_bits, count, row_at, shared);
      }
    }
  };
};

}  // namespace wavesort::detail
