// One wave sorts several short segments at once, by a bitonic sort in registers.
#pragma once

#include <bit>
#include <wavesort/groups/classify.hpp>
#include <wavesort/radix/on_chip/ranked_code.hpp>
#include <wavesort/radix/tile_io.hpp>
#include <wavesort/warp/bitonic_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A *load*: the segments that a wave sorts at once, and the shared memory that it uses.
template <class SegmentAt>
struct wave_load {
  u64 origin;
  SegmentAt segment_at;  ///< such as `listed_segments` or `small_rows`
  unsigned count;
  unsigned longest;  ///< an upper bound on the segments' lengths
  unsigned length_bits;
  unsigned fetched_up_to;  ///< the caller has prefetched the values of segments of up to this length
  u32* words;              ///< in shared memory, aligned to 16 bytes
};

/// A *slot* is one input of the sorting network. Each segment has the same number of consecutive slots, and each lane
/// holds `Items` consecutive slots. Coalesced access needs consecutive items in consecutive lanes with no padding, so
/// the network is filled and emptied through shared memory. It sorts 32-bit *words*, each of which is the leading bits
/// of a code's distance from the least code in the load, above the item's offset in its segment. That costs a third as
/// much as sorting whole codes.
template <class Job, class SegmentAt, unsigned Items>
class wave_sort {
  using code = typename Job::code;
  using wide_code = typename Job::wide_code;

 public:
  /// `Items` rounded up to a power of two: the slots that a lane stands for in the full bitonic network.
  static constexpr unsigned lane_span = std::bit_ceil(Items);

  /// The number of slots for a segment whose offsets need `length_bits` bits.
  static WAVESORT_DEVICE unsigned slots_for(unsigned length_bits) { return (Items << length_bits) / lane_span; }

  /// Returns how many segments it sorted.
  static WAVESORT_DEVICE unsigned run(const Job& job, const wave_load<SegmentAt>& load) {
    wave_sort sort(job, load);
    sort.sort_slots(sort.fill_slots());
    sort.move_items();
    return load.count;
  }

 private:
  struct alignas(Items % 4 == 0 ? 16 : Items % 2 == 0 ? 8 : 4) lane_slots {
    u32 words[Items];
  };

  WAVESORT_DEVICE wave_sort(const Job& job, const wave_load<SegmentAt>& load)
      : job_(job),
        load_(load),
        segment_slots_(opaque(slots_for(load.length_bits))),
        offset_mask_((1U << load.length_bits) - 1) {
    distribute_items();
  }

  /// Distributes the items to the lanes as if every segment were as long as the longest. An index past the end of its
  /// segment, or past the last segment, repeats the loads and stores of the last item, which costs less than a branch.
  WAVESORT_DEVICE void distribute_items() {
    // Division by this reciprocal is exact while index * longest < 2^20.
    const unsigned reciprocal = ceil_div(1U << 20, load_.longest);
    const unsigned minus_longest = opaque(0 - load_.longest);
    const unsigned first_index = lane();
    for_items([&](unsigned i) {
      const unsigned index = i * wave_size + first_index;
      const unsigned j = lesser(index * reciprocal >> 20, load_.count - 1);
      const small_segment mine = load_.segment_at(j);
      begin_[i] = mine.begin;
      offset_[i] = lesser(index + j * minus_longest, mine.last);
      slot_[i] = j * segment_slots_ + offset_[i];
    });
  }

  template <class Body>
  static WAVESORT_DEVICE void for_items(Body body) {
    for_rows<Items>(Items, body);
  }

  [[nodiscard]] WAVESORT_DEVICE u32 in(u32 begin) const { return load_.segment_at.in_input(begin); }

  /// Opaque, or the compiler hoists everything derived from it out of the loop over loads, which takes up registers.
  static WAVESORT_DEVICE unsigned lane() { return opaque(threadIdx.x) % wave_size; }

  /// Fills the slots, and returns whether the words distinguish all unequal codes.
  [[nodiscard]] WAVESORT_DEVICE bool fill_slots() const {
    const auto keys_in = job_.keys.at(side::input, load_.origin);
    typename Job::key keys[Items];
    for_items([&](unsigned i) { keys[i] = keys_in.get(in(begin_[i]) + offset_[i]); });
    if constexpr (Job::has_values) {
      if (!generates_values(job_, side::input) && load_.longest > load_.fetched_up_to) {
        const auto values_in = job_.values.at(side::input, load_.origin);
        for_items([&](unsigned i) { values_in.prefetch_at(in(begin_[i]) + offset_[i]); });
      }
    }
    // An empty slot has the greatest word. An item can have it only in a segment that leaves no slot empty.
    wave_barrier();
    for_items([&](unsigned i) { load_.words[i * wave_size + lane()] = ~0U; });
    wave_barrier();

    wide_code codes[Items];
    for_items([&](unsigned i) { codes[i] = job_.order(keys[i]); });
    // Keys on both sides of zero differ in all their bits, unless the least is subtracted first.
    wide_code least = codes[0];
    for_items([&](unsigned i) { least = lesser(least, codes[i]); });
    least = ~wave_greatest<wide_code>(~least);
    wide_code differences = 0;
    for_items([&](unsigned i) { differences |= codes[i] -= least; });
    const unsigned dropped = excess(wave_max(bit_length(differences)), 32 - load_.length_bits);
    const u32 above_offset = opaque(offset_mask_ + 1);
    for_items(
        [&](unsigned i) { load_.words[slot_[i]] = static_cast<u32>(codes[i] >> dropped) * above_offset + offset_[i]; });
    return ballot((differences & low_bits<wide_code>(dropped)) != 0) == 0;
  }

  /// Leaves in each slot, under `offset_mask_`, the offset of the item that belongs there.
  WAVESORT_DEVICE void sort_slots(bool exact) {
    lane_slots& mine = reinterpret_cast<lane_slots*>(load_.words)[lane()];
    wave_barrier();
    lane_slots sorted = mine;
    warp_bitonic_sort<u32, wave_size, Items>().sort_runs(sorted.words, segment_slots_, distinct_less{});
    if (!exact && has_ties(sorted.words)) {
      settle_ties(sorted.words);
      wave_barrier();
      distribute_items();  // recomputed, so that its registers were free for the whole codes
    }
    mine = sorted;
    wave_barrier();
  }

  /// Whether two neighbours differ in their offsets alone. Empty slots do not differ at all.
  [[nodiscard]] WAVESORT_DEVICE bool has_ties(const u32 (&words)[Items]) const {
    const u32 before = shuffle_up(words[Items - 1], 1);
    u32 nearest = ~0U;
    for_items([&](unsigned i) { nearest = lesser(nearest, ((i == 0 ? before : words[i - 1]) ^ words[i]) - 1); });
    return ballot(nearest < offset_mask_) != 0;
  }

  /// Sorts by whole codes, unless they are in order already, as they are if the ties were of equal keys.
  WAVESORT_DEVICE void settle_ties(u32 (&words)[Items]) const {
    const auto keys_in = job_.keys.at(side::input, load_.origin);
    // The segment of this lane's slot i. If `Items` is less than `lane_span`, a segment occupies whole lanes.
    const auto segment_of = [&](unsigned i) { return (lane() * lane_span + i) >> load_.length_bits; };
    ranked_code<code> whole[Items];
    for_items([&](unsigned i) {
      const small_segment its = load_.segment_at(lesser(segment_of(i), load_.count - 1));
      const unsigned source = words[i] & offset_mask_;
      const code its_code = job_.order(keys_in.get(in(its.begin) + lesser(source, its.last)));
      whole[i] = {source > its.last ? low_bits<code>(all_bits) : its_code, source};
    });
    ranked_code<code> before = shuffle_item_up<wave_size>(whole[Items - 1], 1);
    bool wrong = false;
    for_items([&](unsigned i) {
      if (lane() * Items + i != segment_of(i) * segment_slots_ && whole[i] < before) wrong = true;
      before = whole[i];
    });
    if (ballot(wrong) == 0) return;
    warp_bitonic_sort<ranked_code<code>, wave_size, Items>().sort_runs(whole, segment_slots_, distinct_less{});
    for_items([&](unsigned i) { words[i] = whole[i].position(); });
  }

  WAVESORT_DEVICE void move_items() const {
    u32 sources[Items];
    for_items([&](unsigned i) { sources[i] = load_.words[slot_[i]] & offset_mask_; });
    // If the offset can be derived from the slot, it needs no registers during the sort.
    const auto store = [&](const auto& to, const auto& items, unsigned part) {
      for_items([&](unsigned i) {
        const u32 offset = is_power_of_two(Items) ? slot_[i] & offset_mask_ : offset_[i];
        if (load_.segment_at.writes(begin_[i], offset))
          to.set(load_.segment_at.in_output(begin_[i], offset), items[i], part);
      });
    };
    const auto keys_in = job_.keys.at(side::input, load_.origin);
    typename Job::key keys[Items]{};
    if (job_.wants_keys) for_items([&](unsigned i) { keys[i] = keys_in.get(in(begin_[i]) + sources[i]); });
    gather_values<Items>(
        job_.values, {side::input, side::output, load_.origin},
        [&](auto read) { for_items([&](unsigned i) { read(i, sources[i], in(begin_[i])); }); },
        [&] {
          wave_barrier();  // in place, all are read before any is written
          if (job_.wants_keys) store(job_.keys.at(side::output, load_.origin), keys, 0);
        },
        [] { wave_barrier(); }, store);
  }

  const Job& job_;
  const wave_load<SegmentAt>& load_;
  unsigned segment_slots_;
  u32 offset_mask_;
  // For each item that this lane loads and stores: where its segment begins, its offset there, and its slot.
  u32 begin_[Items];
  u32 offset_[Items];
  unsigned slot_[Items];
};

/// The radix sort's agent for groups/dispatch.hpp: it sorts the short groups that one wave is given.
template <class Job>
struct wave_sort_agent {
  Job job;

  struct storage {
    alignas(16) u32 words[wave_sort_shape.threads * max_wave_sort_items];
  };

  /// A hint that the segment of the input from `begin` to `begin + last` will soon be read.
  WAVESORT_DEVICE void prefetch_at(u64 begin, unsigned last) const {
    const auto both_ends = [&](const auto& items) {
      items.prefetch_at(0);
      items.prefetch_at(last);
    };
    both_ends(job.keys.at(side::input, begin));
    if constexpr (Job::has_values) {
      if (!generates_values(job, side::input)) both_ends(job.values.at(side::input, begin));
    }
  }

  WAVESORT_DEVICE unsigned operator()(u64 origin, listed_segments segments, unsigned max_segments,
                                      storage& shared) const {
    return sort(job, origin, segments, max_segments, longest_early_prefetch, shared);
  }

  WAVESORT_DEVICE unsigned operator()(u64 first_row, small_rows rows, unsigned max_segments, storage& shared) const {
    return sort(job.at_row(first_row), first_row * rows.length, rows, max_segments, 0, shared);
  }

  template <class SegmentAt>
  static WAVESORT_DEVICE unsigned sort(const Job& job, u64 origin, SegmentAt segment_at, unsigned max_segments,
                                       unsigned fetched_up_to, storage& shared) {
    constexpr unsigned items = wave_sort_shape.items;
    const unsigned length_bits = segment_at(0).length_bits();
    u32* const words = shared.words + threadIdx.x / wave_size * wave_size * max_wave_sort_items;
    const auto load_of = [&](unsigned lane_span) {
      const unsigned count = lesser(max_segments, wave_size * lane_span >> length_bits);
      const unsigned longest =
          count > wave_size ? 1U << length_bits : 1 + wave_max(segment_at(lesser(lane_id(), count - 1)).last);
      return wave_load<SegmentAt>{origin, segment_at, count, longest, length_bits, fetched_up_to, words};
    };
    // Segments just longer than a power of two would leave nearly half the slots empty, so they use fewer slots per
    // lane. Keys without values leave enough registers to combine two such loads, which halves the overhead per load.
    using shorter = wave_sort<Job, SegmentAt, items / 2 + 1>;
    if constexpr (std::same_as<SegmentAt, listed_segments> && sizeof(typename Job::key) <= 4 && !Job::has_values) {
      using doubled = wave_sort<Job, SegmentAt, max_wave_sort_items>;
      if (segment_at(0).last >= items && segment_at(0).last < doubled::slots_for(length_bits)) {
        const auto load = load_of(doubled::lane_span);
        if (load.longest <= doubled::slots_for(length_bits)) return doubled::run(job, load);
      }
    }
    const auto load = load_of(items);
    if (load.longest <= shorter::slots_for(length_bits)) return shorter::run(job, load);
    return wave_sort<Job, SegmentAt, items>::run(job, load);
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
