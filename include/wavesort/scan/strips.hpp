// A wave's part of a scan or a reduction by groups: each lane combines a strip of consecutive items.
#pragma once

#include <wavesort/block/exchange.hpp>
#include <wavesort/scan/tile.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The operator only ever sees neighbouring parts of one group, in their order. A whole wave calls together.
template <class Job, unsigned Threads, unsigned Items>
class wave_strips {
  using item = typename Job::item;
  using bits = bits_of<item>;

 public:
  /// A strip of one item stays in its lane's registers.
  using storage = std::conditional_t<Items == 1, no_value, staged_tile<bits, Threads, Items>>;

  WAVESORT_DEVICE wave_strips(const Job& job, storage& shared)
      : job_(job), shared_(shared), first_(opaque(threadIdx.x) / wave_size * wave_size * Items) {}

  /// A slot, counted from the wave's first.
  WAVESORT_DEVICE bits& operator[]([[maybe_unused]] unsigned slot) {
    if constexpr (Items == 1) {
      return own_;
    } else {
      return shared_[first_ + slot];
    }
  }

  /// This lane's strip has `held` items. Aligned runs of `lanes` lanes belong together, and those of a run that hold
  /// any come first. Returns the sum of the run through this lane, which means nothing if it holds none.
  WAVESORT_DEVICE bits sum_through(unsigned held, unsigned lanes) {
    wave_barrier();
    const unsigned lane = lane_id();
    bits sum = (*this)[lane * Items];
    unrolled<Items - 1>([&](unsigned i) {
      if (i + 1 < held) sum = combined(sum, (*this)[lane * Items + i + 1]);
    });
    for (unsigned delta = 1; delta < lanes; delta *= 2) {
      const bits below = item_below<wave_size>(sum, delta);
      if (held != 0 && (lane & (lanes - 1)) >= delta) sum = combined(below, sum);
    }
    return sum;
  }

  /// Then replaces each item by its result. `start` combines all that comes before the run.
  WAVESORT_DEVICE void scan(unsigned held, unsigned lanes, const bits& through, const subtotal<item>& start) {
    const unsigned lane = lane_id();
    const bits below = item_below<wave_size>(through, 1);
    subtotal<item> running = job_.combine(start, {below, held != 0 && (lane & (lanes - 1)) != 0 ? 1U : 0U});
    unrolled<Items>([&](unsigned i) {
      if (i >= held) return;
      bits& slot = (*this)[lane * Items + i];
      const bits next = i == 0 ? job_.combine(running, {slot, 1}).bits : combined(running.bits, slot);
      slot = job_.exclusive ? running.bits : next;
      running.bits = next;
    });
    wave_barrier();
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE bits combined(const bits& earlier, const bits& later) const {
    return job_.combine({earlier, 1}, {later, 1}).bits;
  }

  const Job& job_;
  storage& shared_;
  unsigned first_;
  bits own_{};
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
