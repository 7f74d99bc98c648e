// One block's scan or reduction of a batch of groups of any lengths.
//
// Each group is cut into *strips* of `Items`, and the strips of all the groups are dealt out to the threads in rounds:
//
//     groups    | a a a a a a | b | c c c c c c c c c |
//     strips    | a a a a | a a | b | c c c c | c c c c | c |
//
// A thread combines its strip, and then learns the sum of its group's earlier strips from the threads before it.
#pragma once

#include <wavesort/core/search.hpp>
#include <wavesort/scan/tile.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The operator only ever sees neighbouring parts of one group, in their order. All the threads call together.
template <class Job, unsigned Threads, unsigned Items>
class strip_scan {
  static_assert(min_wave_size % Items == 0);
  using item = typename Job::item;
  using bits = bits_of<item>;
  using sum = subtotal<item>;

 public:
  /// The batch has up to a group a thread.
  struct storage {
    u64 begins[Threads];
    u32 lengths[Threads];
    u32 first_strips[Threads];
    u64 strip_begins[Threads];
    u8 strip_lengths[Threads];
    std::conditional_t<Items == 1, no_value, bits[Threads][Items + 1]> staged;  ///< an odd stride meets no bank twice
    bits totals[2][Threads / min_wave_size + 1];  ///< what each wave carries on, and then the round; used in turn
  };

  WAVESORT_DEVICE strip_scan(const Job& job, storage& shared) : job_(job), shared_(shared) {}

  /// Calls `finish(j, total)` for each of the `groups` that has items. Put a barrier between two calls.
  template <class Finish>
  WAVESORT_DEVICE void reduce(unsigned groups, u32 strips, Finish finish) {
    for_rounds(groups, strips, [&](const strip& own, const sum& before, const bits& through) {
      if (own.is_last) finish(own.group, job_.combine(before, {through, 1}));
    });
  }

  /// Writes the scan of each group from `start` on, `shift_of(j)` after where it was read.
  template <class ShiftOf>
  WAVESORT_DEVICE void scan(unsigned groups, u32 strips, const sum& start, ShiftOf shift_of) {
    for_rounds(groups, strips, [&](const strip& own, const sum& before, const bits& through) {
      const sum in_wave{item_below<wave_size>(through, 1), own.earlier != 0 && lane_id() != 0 ? 1U : 0U};
      sum running = job_.combine(job_.combine(start, before), in_wave);
      unrolled<Items>([&](unsigned i) {
        if (i >= own.held) return;
        bits& slot = staged(threadIdx.x, i);
        const bits next = i == 0 ? job_.combine(running, {slot, 1}).bits : combined(running.bits, slot);
        slot = job_.exclusive ? running.bits : next;
        running.bits = next;
      });
      for_striped(own, own.position + shift_of(own.group), [&](unsigned i, std::ptrdiff_t position) {
        job_.write(position, copy_bits<item>(staged(owner(i), lane_id() % Items)));
      });
    });
  }

 private:
  struct strip {
    u64 position;
    unsigned group;
    u32 earlier;    ///< strips of its group
    unsigned held;  ///< zero past the last strip
    bool is_last;   ///< of its group
    bool is_dense;  ///< the whole wave's items are consecutive
  };

  /// Calls `body(strip, before, through)`. `through` combines the group's strips in this wave up to this one, and
  /// `before` those before this wave.
  template <class Body>
  WAVESORT_DEVICE void for_rounds(unsigned groups, u32 strips, Body body) {
    const unsigned wave = threadIdx.x / wave_size;
    WAVESORT_NO_UNROLL
    for (u32 round = 0; round * Threads < strips; ++round) {
      const strip own = strip_at(round * Threads + threadIdx.x, groups, strips);
      const bits through = sum_in_wave(own);
      bits* const totals = shared_.totals[round % 2];
      if (lane_id() == wave_size - 1) totals[wave] = through;
      __syncthreads();

      const unsigned waves_back = ceil_div(excess(own.earlier, lane_id()), wave_size);
      sum before{};
      if (waves_back > wave) before = {shared_.totals[1 - round % 2][Threads / wave_size], 1};
      WAVESORT_NO_UNROLL
      for (unsigned w = excess(wave, waves_back); w < wave; ++w) before = job_.combine(before, {totals[w], 1});
      if (threadIdx.x == Threads - 1) totals[Threads / wave_size] = job_.combine(before, {through, 1}).bits;
      body(own, before, through);
    }
  }

  [[nodiscard]] WAVESORT_DEVICE strip strip_at(u32 number, unsigned groups, u32 strips) const {
    const auto is_past = [&](unsigned j) { return j >= groups || shared_.first_strips[j] > number; };
    // Groups of one length need no search.
    const float share = (static_cast<float>(number) + 0.5F) * (static_cast<float>(groups) / static_cast<float>(strips));
    unsigned group = lesser(static_cast<unsigned>(share), groups - 1);
    if (is_past(group) || !is_past(group + 1)) group = first_where<2>(1U, groups, is_past) - 1;
    const u32 earlier = number < strips ? number - shared_.first_strips[group] : 0;
    const u32 left = number < strips ? shared_.lengths[group] - earlier * Items : 0;
    const u64 position = shared_.begins[group] + earlier * Items;
    if (left > Threads * Items) job_.expect(position + Threads * Items);
    return {position,         group,
            earlier,          lesser(left, Items),
            left - 1 < Items, ballot(left < Items || earlier < lane_id()) == 0};
  }

  WAVESORT_DEVICE bits sum_in_wave(const strip& own) {
    bits loaded[Items]{};
    for_striped(own, own.position,
                [&](unsigned i, std::ptrdiff_t position) { loaded[i] = copy_bits<bits>(job_.read(position)); });
    unrolled<Items>([&](unsigned i) { staged(owner(i), lane_id() % Items) = loaded[i]; });
    wave_barrier();
    bits through = staged(threadIdx.x, 0);
    unrolled<Items - 1>([&](unsigned i) {
      const bits next = staged(threadIdx.x, i + 1);
      if (i + 1 < own.held) through = combined(through, next);
    });
    const unsigned reach = lesser(own.earlier, lane_id());
    WAVESORT_UNROLL
    for (unsigned delta = 1; delta < wave_size; delta *= 2) {
      const bits below = item_below<wave_size>(through, delta);
      if (reach >= delta) through = combined(below, through);
    }
    return through;
  }

  /// Calls `body(i, position)` for the wave's items in the order that suits memory, in which this lane's item i is of
  /// the strip of the thread `owner(i)`. This thread's own begins at `begin`. It is a barrier for the wave.
  template <class Body>
  WAVESORT_DEVICE void for_striped(const strip& own, u64 begin, Body body) {
    const unsigned lane = lane_id();
    wave_barrier();
    if (own.is_dense) {
      const auto first = static_cast<std::ptrdiff_t>(begin - lane * (Items - 1));
      unrolled<Items>([&](unsigned i) { body(i, first + i * wave_size); });
      return;
    }
    shared_.strip_begins[threadIdx.x] = begin;
    shared_.strip_lengths[threadIdx.x] = static_cast<u8>(own.held);
    wave_barrier();
    unrolled<Items>([&](unsigned i) {
      const auto position = static_cast<std::ptrdiff_t>(shared_.strip_begins[owner(i)] + lane % Items);
      if (lane % Items < shared_.strip_lengths[owner(i)]) body(i, position);
    });
  }

  static WAVESORT_DEVICE std::size_t owner(unsigned i) {
    return std::size_t{threadIdx.x - lane_id() + lane_id() / Items} + i * (wave_size / Items);
  }

  /// A strip of one item stays in its thread's registers.
  WAVESORT_DEVICE bits& staged([[maybe_unused]] std::size_t thread, [[maybe_unused]] unsigned place) {
    if constexpr (Items == 1) {
      return own_;
    } else {
      return shared_.staged[thread][place];
    }
  }

  [[nodiscard]] WAVESORT_DEVICE bits combined(const bits& earlier, const bits& later) const {
    return job_.combine({earlier, 1}, {later, 1}).bits;
  }

  const Job& job_;
  storage& shared_;
  bits own_{};
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
