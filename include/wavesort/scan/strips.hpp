// One block's segmented scan or reduction of a batch of groups, which may have any lengths.
//
// Each group is cut into *strips* of up to `Items` items, and consecutive threads take consecutive strips:
//
//     groups    | a a a a a a | b | c c c c c c c c c |
//     strips    | a a a a | a a | b | c c c c | c c c c | c |
//
// A thread sums its strip, and then gets the sum of its group's earlier strips from the threads before it. Items are
// *staged* in shared memory on their way in and out, so that a wave's accesses to global memory coalesce.
#pragma once

#include <bit>
#include <wavesort/core/search.hpp>
#include <wavesort/scan/tile.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The operator is only applied to adjacent parts of one group, in their order. All the block's threads call together.
template <class Job, unsigned Threads, unsigned Items>
class strip_scan {
  static_assert(min_wave_size / 2 % Items == 0);
  using item = typename Job::item;
  using bits = bits_of<item>;
  using sum = subtotal<item>;
  static constexpr auto item_bits = static_cast<unsigned>(std::countr_zero(Items));

 public:
  /// The caller fills `begins`, `lengths` and `first_strips`. A batch has at most one group per thread.
  struct storage {
    u64 begins[Threads];
    u32 lengths[Threads];
    u32 first_strips[Threads];
    u64 strip_begins[Threads];
    u8 strip_lengths[Threads];
    /// Each entry holds two threads' strips and one item of padding, which avoids bank conflicts both when a wave
    /// accesses consecutive items and when each lane accesses its own strip.
    std::conditional_t<Items == 1, no_value, bits[Threads / 2][2 * Items + 1]> staged;
    bits totals[2][Threads / min_wave_size + 1];  ///< the sum that each wave carries into the next
  };

  WAVESORT_DEVICE strip_scan(const Job& job, storage& shared, unsigned groups, u32 strips)
      : job_(job), shared_(shared), groups_(groups), strips_(strips) {}

  /// Calls `finish(j, total)` for each group j that has items. Put a barrier between two calls.
  ///
  /// Each wave takes one consecutive range of the strips, independently of the other waves. A group that began in an
  /// earlier wave's range is finished after a barrier at the end.
  template <class Finish>
  WAVESORT_DEVICE void reduce(Finish finish) {
    const unsigned wave = wave_index();
    const u32 strips_per_wave = ceil_div(strips_, Threads) * wave_size;
    unsigned unfinished = Threads;
    sum carried{};
    strip own{};
    WAVESORT_NO_UNROLL
    for (u32 done = 0; done < lesser(excess(strips_, wave * strips_per_wave), strips_per_wave); done += wave_size) {
      advance(own, wave * strips_per_wave + done + lane_id(), wave_size);
      sum inclusive{sum_in_wave(own), 1};
      if (own.earlier > lane_id()) inclusive = job_.combine(carried, inclusive);
      if (own.left - 1 < Items && own.earlier <= done + lane_id()) {
        finish(own.group, inclusive);
      } else if (own.left - 1 < Items) {
        unfinished = own.group;
        shared_.totals[1][wave] = inclusive.bits;
      }
      carried = {shuffle_item<wave_size>(inclusive.bits, wave_size - 1), 1};
    }
    if (lane_id() == 0) shared_.totals[0][wave] = carried.bits;
    __syncthreads();
    if (unfinished == Threads) return;
    const sum before = add_wave_totals({}, shared_.totals[0], shared_.first_strips[unfinished] / strips_per_wave, wave);
    finish(unfinished, job_.combine(before, {shared_.totals[1][wave], 1}));
  }

  /// Scans each group j from the initial value `start`, and writes each result at its input position plus
  /// `shift_of(j)`. In each round, every thread takes one strip. Rounds alternate between the two rows of `totals`, and
  /// the last entry of a row is the sum that is carried into the next round.
  template <class ShiftOf>
  WAVESORT_DEVICE void scan(const sum& start, ShiftOf shift_of) {
    const unsigned wave = threadIdx.x / wave_size;
    strip own{};
    WAVESORT_NO_UNROLL
    for (u32 round = 0; round * Threads < strips_; ++round) {
      advance(own, round * Threads + threadIdx.x, Threads);
      const bits inclusive = sum_in_wave(own);
      bits* const totals = shared_.totals[round % 2];
      if (lane_id() == wave_size - 1) totals[wave] = inclusive;
      __syncthreads();

      const unsigned waves_back = ceil_div(excess(own.earlier, lane_id()), wave_size);
      sum before{};
      if (waves_back > wave) before = {shared_.totals[1 - round % 2][Threads / wave_size], 1};
      before = add_wave_totals(before, totals, excess(wave, waves_back), wave);
      if (threadIdx.x == Threads - 1) totals[Threads / wave_size] = job_.combine(before, {inclusive, 1}).bits;
      const sum in_wave{shuffle_item_up<wave_size>(inclusive, 1), own.earlier != 0 && lane_id() != 0 ? 1U : 0U};
      write(own, job_.combine(job_.combine(start, before), in_wave), own.position + shift_of(own.group));
    }
  }

 private:
  struct strip {
    u64 position;
    unsigned group;
    u32 earlier;  ///< how many strips of its group come before it
    u32 left;     ///< items from here to its group's end; zero past the last strip
  };

  /// How a wave moves its strips between global and shared memory. It makes `width` accesses, called rows, and in each
  /// of them `width` neighbouring lanes cover one strip.
  struct wave_layout {
    unsigned held;  ///< the items in this thread's strip
    unsigned width_bits;
    bool is_dense;  ///< the whole wave's items are consecutive

    [[nodiscard]] WAVESORT_DEVICE unsigned width() const { return 1U << width_bits; }
    /// This lane's item in row i is at `index()` in the strip of thread `owner(i)`.
    [[nodiscard]] WAVESORT_DEVICE unsigned index() const { return lane_id() & (width() - 1); }
    [[nodiscard]] WAVESORT_DEVICE unsigned owner(unsigned i) const {
      return threadIdx.x - lane_id() + (lane_id() >> width_bits) + i * (wave_size >> width_bits);
    }
  };

  /// Advances `own` to strip `number`, which is `stride` strips after the one that it described.
  WAVESORT_DEVICE void advance(strip& own, u32 number, unsigned stride) const {
    if (own.left > stride * Items) {
      own = {own.position + stride * Items, own.group, own.earlier + stride, own.left - stride * Items};
    } else {
      const auto is_past = [&](unsigned j) { return j >= groups_ || shared_.first_strips[j] > number; };
      // Guess the group by interpolation. If all groups have the same length, the guess is right and there is no
      // search.
      const float groups_per_strip = static_cast<float>(groups_) / static_cast<float>(strips_);
      unsigned group =
          lesser(static_cast<unsigned>((static_cast<float>(number) + 0.5F) * groups_per_strip), groups_ - 1);
      if (is_past(group) || !is_past(group + 1)) group = first_where<2>(1U, groups_, is_past) - 1;
      const u32 earlier = number < strips_ ? number - shared_.first_strips[group] : 0;
      own = {shared_.begins[group] + earlier * Items, group, earlier,
             number < strips_ ? shared_.lengths[group] - earlier * Items : 0};
    }
  }

  /// Calls `body(wave_layout)`. A dense wave has its own call, so that `body` is compiled separately for it. This is
  /// also a wave barrier.
  template <class Body>
  WAVESORT_DEVICE void with_layout(const strip& own, u64 begin, Body body) {
    wave_barrier();
    if (ballot(own.left < Items || own.earlier < lane_id()) == 0) {
      body(wave_layout{Items, item_bits, true});
      return;
    }
    const unsigned held = lesser(own.left, Items);
    shared_.strip_begins[threadIdx.x] = begin;
    shared_.strip_lengths[threadIdx.x] = static_cast<u8>(held);
    wave_barrier();
    body(wave_layout{held, lesser(bit_length(wave_max(larger(held, 4)) - 1), item_bits), false});
  }

  /// Calls `body(i, position)` for this lane's item in each row. This thread's own strip begins at `begin`.
  template <class Body>
  WAVESORT_DEVICE void for_each_item(const wave_layout& layout, u64 begin, Body body) const {
    for_rows<Items>(layout.width(), [&](unsigned i) {
      if (layout.is_dense) {
        body(i, static_cast<std::ptrdiff_t>(begin - lane_id() * (Items - 1)) + i * wave_size);
      } else if (layout.index() < shared_.strip_lengths[layout.owner(i)]) {
        body(i, static_cast<std::ptrdiff_t>(shared_.strip_begins[layout.owner(i)] + layout.index()));
      }
    });
  }

  /// Stages the wave's strips. Returns the sum of this strip and of the earlier strips of its group in this wave.
  WAVESORT_DEVICE bits sum_in_wave(const strip& own) {
    bits inclusive{};
    with_layout(own, own.position, [&](const wave_layout& layout) {
      bits loaded[Items]{};
      for_each_item(layout, own.position,
                    [&](unsigned i, std::ptrdiff_t position) { loaded[i] = copy_bits<bits>(job_.read(position)); });
      for_rows<Items>(layout.width(), [&](unsigned i) { staged(layout, i) = loaded[i]; });
      wave_barrier();
      for_rows<Items>(layout.width(), [&](unsigned i) {
        const bits next = staged(threadIdx.x, i);
        if (i == 0 || i < layout.held) inclusive = i == 0 ? next : combined(inclusive, next);
      });
    });
    const unsigned lanes_back = lesser(own.earlier, lane_id());
    WAVESORT_UNROLL
    for (unsigned delta = 1; delta < wave_size; delta *= 2) {
      const bits below = shuffle_item_up<wave_size>(inclusive, delta);
      if (lanes_back >= delta) inclusive = combined(below, inclusive);
    }
    return inclusive;
  }

  /// Scans the staged strip from the prefix `running`, and writes it at position `begin`.
  WAVESORT_DEVICE void write(const strip& own, sum running, u64 begin) {
    with_layout(own, begin, [&](const wave_layout& layout) {
      for_rows<Items>(layout.width(), [&](unsigned i) {
        if (i >= layout.held) return;
        bits& slot = staged(threadIdx.x, i);
        const bits next = i == 0 ? job_.combine(running, {slot, 1}).bits : combined(running.bits, slot);
        slot = job_.exclusive ? running.bits : next;
        running.bits = next;
      });
      wave_barrier();
      for_each_item(layout, begin, [&](unsigned i, std::ptrdiff_t position) {
        job_.write(position, copy_bits<item>(staged(layout, i)));
      });
    });
  }

  /// Adds the totals of the waves [`first`, `end`) to `before`.
  WAVESORT_DEVICE sum add_wave_totals(sum before, const bits* totals, unsigned first, unsigned end) const {
    WAVESORT_NO_UNROLL
    for (unsigned wave = first; wave < end; ++wave) before = job_.combine(before, {totals[wave], 1});
    return before;
  }

  /// Item `index` of the staged strip of thread `thread + 2 * pairs`. A strip of one item stays in its thread's
  /// registers.
  WAVESORT_DEVICE bits& staged([[maybe_unused]] unsigned thread, [[maybe_unused]] unsigned index,
                               [[maybe_unused]] std::size_t pairs = 0) {
    if constexpr (Items == 1) {
      return own_;
    } else {
      return (shared_.staged + thread / 2)[pairs][thread % 2 * Items + index];
    }
  }

  WAVESORT_DEVICE bits& staged(const wave_layout& layout, unsigned row) {
    return staged(layout.owner(0), layout.index(), std::size_t{row} * (wave_size / 2 >> layout.width_bits));
  }

  [[nodiscard]] WAVESORT_DEVICE bits combined(const bits& earlier, const bits& later) const {
    return job_.combine({earlier, 1}, {later, 1}).bits;
  }

  const Job& job_;
  storage& shared_;
  unsigned groups_;
  u32 strips_;
  bits own_{};
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
