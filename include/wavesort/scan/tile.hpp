// What the scan kernels share: their arguments, and one block's scan of one tile. Throughout scan/, a *sum* is a
// combination of items by the scan's operator, whatever that is, and a *prefix* is the sum of all the earlier items.
#pragma once

#include <wavesort/block/scan.hpp>
#include <wavesort/core/blob.hpp>
#include <wavesort/core/layout.hpp>
#include <wavesort/scan/accumulator.hpp>
#include <wavesort/tuning/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The sum of some items, or of none if `present` is zero. The empty sum replaces an identity element, which an
/// operator need not have.
template <class T>
struct subtotal {
  bits_of<T> bits;
  u32 present;
};

template <class T, class Op>
struct subtotal_op {
  mutable Op op;

  WAVESORT_DEVICE subtotal<T> operator()(const subtotal<T>& earlier, const subtotal<T>& later) const {
    if (earlier.present == 0) return later;
    if (later.present == 0) return earlier;
    const T left = copy_bits<T>(earlier.bits);
    const T right = copy_bits<T>(later.bits);
    return {copy_bits<bits_of<T>>(static_cast<T>(op(left, right))), 1};
  }
};

/// A scan's initial value, when only the device may read it. `Init` converts to `Value`.
template <class T, class Value, class Init>
struct deferred_start {
  mutable Init init;

  WAVESORT_DEVICE operator subtotal<T>() const {
    const Value value = init;
    return {copy_bits<bits_of<T>>(converted<T>(value)), 1};
  }
};

template <class T, class Input, class Output, class Op, class Tile, class Start = subtotal<T>>
struct scan_job {
  using item = T;
  template <gpu_family Family>
  static constexpr tile_shape shape = scan_shape<sizeof(T), Tile>(Family);

  mutable Input input;
  mutable Output output;
  subtotal_op<T, Op> combine;
  Start init{};
  bool exclusive = false;

  [[nodiscard]] WAVESORT_DEVICE T read(std::ptrdiff_t i) const { return converted<T, element_of<Input>>(input[i]); }

  /// A hint that item `i` will soon be read.
  WAVESORT_DEVICE void prefetch_at([[maybe_unused]] u64 i) const {
    if constexpr (std::is_pointer_v<Input>) prefetch(input + i);
  }

  WAVESORT_DEVICE void write(std::ptrdiff_t i, const T& sum) const {
    output[i] = converted<std::conditional_t<number<element_of<Output>>, element_of<Output>, T>>(sum);
  }
};

/// Writes a reduction's result for group `number`, whose items add up to `sum`.
template <class Job>
WAVESORT_DEVICE void write_total(const Job& job, u64 number, const subtotal<typename Job::item>& sum) {
  job.write(static_cast<std::ptrdiff_t>(number), copy_bits<typename Job::item>(job.combine(job.init, sum).bits));
}

/// Scans one tile. The whole tile is read into shared memory before any of it is written, so the scan works in place.
template <class Job, unsigned Threads, unsigned Items>
class scan_tile {
  using item = typename Job::item;
  using bits = bits_of<item>;
  using scan = block_scan<subtotal<item>, Threads>;

 public:
  static constexpr unsigned length = Threads * Items;

  struct storage {
    bits items[length];
    typename scan::storage totals;
  };

  /// Reads and sums tile `tile` of `n` items. Put a barrier between two tiles.
  WAVESORT_DEVICE scan_tile(const Job& job, u64 n, u64 tile, storage& shared)
      : job_(job),
        shared_(shared),
        first_(static_cast<std::ptrdiff_t>(tile * length + threadIdx.x)),
        count_(static_cast<unsigned>(lesser(n - tile * length, length))) {
    bits loaded[Items]{};
    for_striped([&](unsigned i) { loaded[i] = copy_bits<bits>(job.read(first_ + i * Threads)); });
    for_striped([&](unsigned i) { shared.items[i * Threads + threadIdx.x] = loaded[i]; });
    __syncthreads();
    for_blocked([&](const bits& next) { in_tile_ = job.combine(in_tile_, {next, 1}); });
    total_ = scan(shared.totals).exclusive(in_tile_, {}, job.combine);
  }

  [[nodiscard]] WAVESORT_DEVICE const subtotal<item>& total() const { return total_; }

  /// Writes the scanned tile. `before` is the sum of all the earlier tiles.
  WAVESORT_DEVICE void write(const subtotal<item>& before) const {
    subtotal<item> running = job_.combine(job_.combine(job_.init, before), in_tile_);
    for_blocked([&](bits& next) {
      const subtotal<item> inclusive = job_.combine(running, {next, 1});
      next = job_.exclusive ? running.bits : inclusive.bits;
      running = inclusive;
    });
    __syncthreads();
    for_striped([&](unsigned i) {
      job_.write(first_ + i * Threads, copy_bits<item>(shared_.items[i * Threads + threadIdx.x]));
    });
  }

 private:
  // Every tile but the last is full, and gets code without bounds checks.
  template <class Body>
  WAVESORT_DEVICE void for_striped(Body body) const {
    if (count_ == length) {
      for_held<Items>(striped_layout<Threads, Items>(), body);
    } else {
      for_held<Items>(striped_layout<Threads, Items>(count_), body);
    }
  }

  template <class Body>
  WAVESORT_DEVICE void for_blocked(Body body) const {
    bits* const own_items = shared_.items + threadIdx.x * Items;
    const unsigned held = excess(count_, threadIdx.x * Items);
    if (held >= Items) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < Items; ++i) body(own_items[i]);
    } else {
      WAVESORT_NO_UNROLL
      for (unsigned i = 0; i < held; ++i) body(own_items[i]);
    }
  }

  const Job& job_;
  storage& shared_;
  std::ptrdiff_t first_;
  unsigned count_;
  subtotal<item> in_tile_{};  ///< the sum of the items of the threads before this one
  subtotal<item> total_{};
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
