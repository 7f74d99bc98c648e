// One block's scan or reduction of a batch of groups of any lengths.
//
// Each group is cut into *strips* of `Items`, and the strips of all the groups are dealt out to the threads:
//
//     groups    | a a a a a a | b | c c c c c c c c c |
//     strips    | a a a a | a a | b | c c c c | c c c c | c |
//
// A thread combines its strip, and then learns the sum of its group's earlier strips from the threads before it.
#pragma once

#include <bit>
#include <wavesort/core/search.hpp>
#include <wavesort/scan/tile.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The operator only ever sees neighbouring parts of one group, in their order. All the threads call together.
template <class Job, unsigned Threads, unsigned Items>
class strip_scan {
  static_assert(min_wave_size / 2 % Items == 0);
  using item = typename Job::item;
  using bits = bits_of<item>;
  using sum = subtotal<item>;
  static constexpr auto item_bits = static_cast<unsigned>(std::countr_zero(Items));

 public:
  /// The batch has up to a group a thread.
  struct storage {
    u64 begins[Threads];
    u32 lengths[Threads];
    u32 first_strips[Threads];
    u64 strip_begins[Threads];
    u8 strip_lengths[Threads];
    /// Two threads' strips and a gap, with which neither a wave's row nor its column meets a bank twice.
    std::conditional_t<Items == 1, no_value, bits[Threads / 2][2 * Items + 1]> staged;
    bits totals[2][Threads / min_wave_size + 1];  ///< what each wave carries on
  };

  WAVESORT_DEVICE strip_scan(const Job& job, storage& shared, unsigned groups, u32 strips)
      : job_(job), shared_(shared), groups_(groups), strips_(strips) {}

  /// Calls `finish(j, total)` for each group that has items. Put a barrier between two calls.
  ///
  /// Each wave takes one stretch of the strips and waits for no other. A group that began in an earlier stretch is
  /// finished at the end.
  template <class Finish>
  WAVESORT_DEVICE void reduce(Finish finish) {
    const unsigned wave = wave_index();
    const u32 stretch = ceil_div(strips_, Threads) * wave_size;
    unsigned unfinished = Threads;
    sum carried{};
    strip own{};
    WAVESORT_NO_UNROLL
    for (u32 done = 0; done < lesser(excess(strips_, wave * stretch), stretch); done += wave_size) {
      advance(own, wave * stretch + done + lane_id(), wave_size);
      sum through{sum_in_wave(own), 1};
      if (own.earlier > lane_id()) through = job_.combine(carried, through);
      if (own.left - 1 < Items && own.earlier <= done + lane_id()) {
        finish(own.group, through);
      } else if (own.left - 1 < Items) {
        unfinished = own.group;
        shared_.totals[1][wave] = through.bits;
      }
      carried = {item_from<wave_size>(through.bits, wave_size - 1), 1};
    }
    if (lane_id() == 0) shared_.totals[0][wave] = carried.bits;
    __syncthreads();
    if (unfinished == Threads) return;
    const sum before = with_waves({}, shared_.totals[0], shared_.first_strips[unfinished] / stretch, wave);
    finish(unfinished, job_.combine(before, {shared_.totals[1][wave], 1}));
  }

  /// Writes the scan of each group from `start` on, `shift_of(j)` after where it was read. The block takes a strip a
  /// thread in each round. The two rows of totals are used in turn, and their last entry is that of a whole round.
  template <class ShiftOf>
  WAVESORT_DEVICE void scan(const sum& start, ShiftOf shift_of) {
    const unsigned wave = threadIdx.x / wave_size;
    strip own{};
    WAVESORT_NO_UNROLL
    for (u32 round = 0; round * Threads < strips_; ++round) {
      advance(own, round * Threads + threadIdx.x, Threads);
      const bits through = sum_in_wave(own);
      bits* const totals = shared_.totals[round % 2];
      if (lane_id() == wave_size - 1) totals[wave] = through;
      __syncthreads();

      const unsigned waves_back = ceil_div(excess(own.earlier, lane_id()), wave_size);
      sum before{};
      if (waves_back > wave) before = {shared_.totals[1 - round % 2][Threads / wave_size], 1};
      before = with_waves(before, totals, excess(wave, waves_back), wave);
      if (threadIdx.x == Threads - 1) totals[Threads / wave_size] = job_.combine(before, {through, 1}).bits;
      const sum in_wave{item_below<wave_size>(through, 1), own.earlier != 0 && lane_id() != 0 ? 1U : 0U};
      write(own, job_.combine(job_.combine(start, before), in_wave), own.position + shift_of(own.group));
    }
  }

 private:
  struct strip {
    u64 position;
    unsigned group;
    u32 earlier;  ///< strips of its group
    u32 left;     ///< items from here to its group's end; zero past the last strip
  };

  /// How a wave moves its strips between memory and the stage: in `width` rows, with `width` lanes to a strip.
  struct deal {
    unsigned held;  ///< by this thread's strip
    unsigned width_bits;
    bool is_dense;  ///< the whole wave's items are consecutive

    [[nodiscard]] WAVESORT_DEVICE unsigned width() const { return 1U << width_bits; }
    /// This lane's item in row i is at `place()` in the strip of the thread `owner(i)`.
    [[nodiscard]] WAVESORT_DEVICE unsigned place() const { return lane_id() & (width() - 1); }
    [[nodiscard]] WAVESORT_DEVICE unsigned owner(unsigned i) const {
      return threadIdx.x - lane_id() + (lane_id() >> width_bits) + i * (wave_size >> width_bits);
    }
  };

  /// Makes `own` the strip of that `number`, which is `step` after the one that it was.
  WAVESORT_DEVICE void advance(strip& own, u32 number, unsigned step) const {
    if (own.left > step * Items) {
      own = {own.position + step * Items, own.group, own.earlier + step, own.left - step * Items};
    } else {
      const auto is_past = [&](unsigned j) { return j >= groups_ || shared_.first_strips[j] > number; };
      // Groups of one length need no search.
      const float share = static_cast<float>(groups_) / static_cast<float>(strips_);
      unsigned group = lesser(static_cast<unsigned>((static_cast<float>(number) + 0.5F) * share), groups_ - 1);
      if (is_past(group) || !is_past(group + 1)) group = first_where<2>(1U, groups_, is_past) - 1;
      const u32 earlier = number < strips_ ? number - shared_.first_strips[group] : 0;
      own = {shared_.begins[group] + earlier * Items, group, earlier,
             number < strips_ ? shared_.lengths[group] - earlier * Items : 0};
    }
  }

  /// Calls `body(deal)`, which is then compiled for a dense wave by itself. It is a barrier for the wave.
  template <class Body>
  WAVESORT_DEVICE void with_deal(const strip& own, u64 begin, Body body) {
    wave_barrier();
    if (ballot(own.left < Items || own.earlier < lane_id()) == 0) {
      body(deal{Items, item_bits, true});
      return;
    }
    const unsigned held = lesser(own.left, Items);
    shared_.strip_begins[threadIdx.x] = begin;
    shared_.strip_lengths[threadIdx.x] = static_cast<u8>(held);
    wave_barrier();
    body(deal{held, lesser(bit_length(wave_max(larger(held, 4)) - 1), item_bits), false});
  }

  /// Calls `body(i, position)` for this lane's item in each row. This thread's own strip begins at `begin`.
  template <class Body>
  WAVESORT_DEVICE void for_dealt(const deal& dealt, u64 begin, Body body) const {
    for_rows<Items>(dealt.width(), [&](unsigned i) {
      if (dealt.is_dense) {
        body(i, static_cast<std::ptrdiff_t>(begin - lane_id() * (Items - 1)) + i * wave_size);
      } else if (dealt.place() < shared_.strip_lengths[dealt.owner(i)]) {
        body(i, static_cast<std::ptrdiff_t>(shared_.strip_begins[dealt.owner(i)] + dealt.place()));
      }
    });
  }

  /// Stages the wave's strips. Combines those of this strip's group, up to this one.
  WAVESORT_DEVICE bits sum_in_wave(const strip& own) {
    bits through{};
    with_deal(own, own.position, [&](const deal& dealt) {
      bits loaded[Items]{};
      for_dealt(dealt, own.position,
                [&](unsigned i, std::ptrdiff_t position) { loaded[i] = copy_bits<bits>(job_.read(position)); });
      for_rows<Items>(dealt.width(), [&](unsigned i) { staged(dealt, i) = loaded[i]; });
      wave_barrier();
      for_rows<Items>(dealt.width(), [&](unsigned i) {
        const bits next = staged(threadIdx.x, i);
        if (i == 0 || i < dealt.held) through = i == 0 ? next : combined(through, next);
      });
    });
    const unsigned reach = lesser(own.earlier, lane_id());
    WAVESORT_UNROLL
    for (unsigned delta = 1; delta < wave_size; delta *= 2) {
      const bits below = item_below<wave_size>(through, delta);
      if (reach >= delta) through = combined(below, through);
    }
    return through;
  }

  /// Scans the staged strip on from `running`, and writes it to `begin`.
  WAVESORT_DEVICE void write(const strip& own, sum running, u64 begin) {
    with_deal(own, begin, [&](const deal& dealt) {
      for_rows<Items>(dealt.width(), [&](unsigned i) {
        if (i >= dealt.held) return;
        bits& slot = staged(threadIdx.x, i);
        const bits next = i == 0 ? job_.combine(running, {slot, 1}).bits : combined(running.bits, slot);
        slot = job_.exclusive ? running.bits : next;
        running.bits = next;
      });
      wave_barrier();
      for_dealt(dealt, begin,
                [&](unsigned i, std::ptrdiff_t position) { job_.write(position, copy_bits<item>(staged(dealt, i))); });
    });
  }

  /// `before`, and then the totals of the waves [`first`, `end`).
  WAVESORT_DEVICE sum with_waves(sum before, const bits* totals, unsigned first, unsigned end) const {
    WAVESORT_NO_UNROLL
    for (unsigned wave = first; wave < end; ++wave) before = job_.combine(before, {totals[wave], 1});
    return before;
  }

  /// A strip of one item stays in its thread's registers. `pairs` counts on from the pair that has `thread`.
  WAVESORT_DEVICE bits& staged([[maybe_unused]] unsigned thread, [[maybe_unused]] unsigned place,
                               [[maybe_unused]] std::size_t pairs = 0) {
    if constexpr (Items == 1) {
      return own_;
    } else {
      return (shared_.staged + thread / 2)[pairs][thread % 2 * Items + place];
    }
  }

  WAVESORT_DEVICE bits& staged(const deal& dealt, unsigned row) {
    return staged(dealt.owner(0), dealt.place(), std::size_t{row} * (wave_size / 2 >> dealt.width_bits));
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
