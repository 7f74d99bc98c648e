// Prefix scan across a block.
#pragma once

#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// Selects the internal constructor of `block_scan`.
struct fewer_waves {
  unsigned thread;
};

}  // namespace detail

/// An in-place prefix scan across a block of `DimX` by `DimY` by `DimZ` threads, which all call together. Each thread
/// passes one item, or an array of consecutive items. `op` must be associative, and need not be commutative. Each call
/// returns the combination of all the items, without `init`, to every thread. For a given block shape and wave size,
/// the items are always combined in the same order.
template <detail::plain_data T, unsigned DimX, unsigned DimY = 1, unsigned DimZ = 1>
class block_scan {
  static constexpr unsigned threads = DimX * DimY * DimZ;
  static_assert(threads >= 1 && threads <= 1024, "wavesort: a block has 1 to 1,024 threads");

 public:
  /// Belongs in shared memory. Put a barrier between two uses of it.
  struct storage {
    detail::uninitialized_array<T, detail::ceil_div(threads, detail::min_wave_size)> wave_totals;
  };

  WAVESORT_DEVICE explicit block_scan(storage& shared)
      : shared_(shared), thread_(detail::flat_thread_id<DimX, DimY, DimZ, false>()) {
    detail::expect_block_shape<DimX, DimY, DimZ>();
  }
  /// For internal use, in a block that has fewer waves than `DimX` implies. The caller sets the missing waves' totals.
  WAVESORT_DEVICE block_scan(storage& shared, detail::fewer_waves block) : shared_(shared), thread_(block.thread) {}

  /// Replaces each item by the combination of the items up to and including it. Returns the block's total.
  template <class Op = plus<>>
  WAVESORT_DEVICE T inclusive(T& item, Op op = {}) {
    item = warp_scan<T, wave_size>::inclusive(item, op);
    const wave_prefix waves = combine_waves(item, op);
    if (thread_ >= wave_size) item = static_cast<T>(op(waves.before, item));
    return waves.total;
  }

  /// Replaces each item by the combination of `init` and the items before it. Returns the block's total, without
  /// `init`.
  template <class Op = plus<>>
  WAVESORT_DEVICE T exclusive(T& item, std::type_identity_t<T> init, Op op = {}) {
    const wave_prefix threads_so_far = combine_threads(item, op);
    item = thread_ == 0 ? init : static_cast<T>(op(init, threads_so_far.before));
    return threads_so_far.total;
  }

  /// The inclusive scan of `Items` consecutive items per thread.
  template <unsigned Items, class Op = plus<>>
  WAVESORT_DEVICE T inclusive(T (&items)[Items], Op op = {}) {
    const wave_prefix threads_so_far = combine_threads(combine_items(items, op), op);
    if (thread_ != 0) items[0] = static_cast<T>(op(threads_so_far.before, items[0]));
    WAVESORT_UNROLL
    for (unsigned i = 1; i < Items; ++i) items[i] = static_cast<T>(op(items[i - 1], items[i]));
    return threads_so_far.total;
  }

  /// The exclusive scan of `Items` consecutive items per thread.
  template <unsigned Items, class Op = plus<>>
  WAVESORT_DEVICE T exclusive(T (&items)[Items], std::type_identity_t<T> init, Op op = {}) {
    T running = combine_items(items, op);
    const T total = exclusive(running, init, op);
    WAVESORT_UNROLL
    for (unsigned i = 0; i < Items; ++i) {
      const T item = items[i];
      items[i] = running;
      if (i + 1 < Items) running = static_cast<T>(op(running, item));
    }
    return total;
  }

 private:
  /// `before` is the exclusive prefix, and is meaningless for the first wave or thread.
  struct wave_prefix {
    T before;
    T total;
  };

  template <unsigned Items, class Op>
  static WAVESORT_DEVICE T combine_items(const T (&items)[Items], Op& op) {
    T all = items[0];
    WAVESORT_UNROLL
    for (unsigned i = 1; i < Items; ++i) all = static_cast<T>(op(all, items[i]));
    return all;
  }

  template <class Op>
  WAVESORT_DEVICE wave_prefix combine_waves(const T& scanned, Op& op) {
    constexpr unsigned waves = detail::ceil_div(threads, wave_size);
    const unsigned wave = thread_ / wave_size;
    if (thread_ % wave_size == wave_size - 1 || thread_ == threads - 1) shared_.wave_totals[wave] = scanned;
    __syncthreads();
    if constexpr (waves > 8 && threads % wave_size == 0) {
      // With many waves, it is faster for each wave to scan the totals than to loop over them.
      const unsigned lane = thread_ % wave_size;
      const T scanned_totals =
          warp_scan<T, wave_size>::inclusive(shared_.wave_totals[detail::lesser(lane, waves - 1)], op);
      return {detail::shuffle_item<wave_size>(scanned_totals, detail::excess(wave, 1)),
              detail::shuffle_item<wave_size>(scanned_totals, waves - 1)};
    } else {
      wave_prefix prefix{shared_.wave_totals[0], shared_.wave_totals[0]};
      WAVESORT_UNROLL
      for (unsigned w = 1; w < waves; ++w) {
        if (w == wave) prefix.before = prefix.total;
        prefix.total = static_cast<T>(op(prefix.total, shared_.wave_totals[w]));
      }
      return prefix;
    }
  }

  template <class Op>
  WAVESORT_DEVICE wave_prefix combine_threads(const T& item, Op& op) {
    const T scanned = warp_scan<T, wave_size>::inclusive(item, op);
    const T in_wave = detail::shuffle_item_up<wave_size>(scanned, 1);
    wave_prefix prefix = combine_waves(scanned, op);
    if (thread_ % wave_size != 0) {
      prefix.before = thread_ < wave_size ? in_wave : static_cast<T>(op(prefix.before, in_wave));
    }
    return prefix;
  }

  storage& shared_;
  unsigned thread_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE
