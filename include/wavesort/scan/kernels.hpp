// The kernels of the device-wide scans. They differ in how a tile learns what came before it.
#pragma once

#include <wavesort/block/scan.hpp>
#include <wavesort/core/blob.hpp>
#include <wavesort/core/ranges.hpp>
#include <wavesort/engine/kernel.hpp>
#include <wavesort/engine/tile_io.hpp>
#include <wavesort/tuning/scan.hpp>

namespace wavesort::detail {

/// The combination of some items, perhaps of none. It stands in for an identity, which an operator need not have.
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

template <class T, class Input, class Output, class Op, class Tile>
struct scan_job {
  using item = T;
  template <gpu_family Family>
  static constexpr tile_shape shape = scan_shape<sizeof(T), Tile>(Family);

  mutable Input input;
  mutable Output output;
  subtotal_op<T, Op> combine;
  subtotal<T> init;  ///< present in an exclusive scan, and only there
};

/// One tile. It waits in shared memory between being summed and being written, so the scan works in place.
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
    for_striped([&](unsigned i) { loaded[i] = copy_bits<bits>(static_cast<item>(job.input[first_ + i * Threads])); });
    for_striped([&](unsigned i) { shared.items[i * Threads + threadIdx.x] = loaded[i]; });
    __syncthreads();
    for_own_run([&](const bits& next) { in_tile_ = job.combine(in_tile_, {next, 1}); });
    total_ = scan(shared.totals).exclusive(in_tile_, {}, job.combine);
  }

  [[nodiscard]] WAVESORT_DEVICE const subtotal<item>& total() const { return total_; }

  /// `before` combines all the earlier tiles.
  WAVESORT_DEVICE void write(const subtotal<item>& before) const {
    subtotal<item> running = job_.combine(job_.combine(job_.init, before), in_tile_);
    for_own_run([&](bits& next) {
      const subtotal<item> through = job_.combine(running, {next, 1});
      next = job_.init.present != 0 ? running.bits : through.bits;
      running = through;
    });
    __syncthreads();
    using output_item = element_of<decltype(job_.output)>;
    using written = std::conditional_t<std::is_arithmetic_v<output_item>, output_item, item>;
    for_striped([&](unsigned i) {
      job_.output[first_ + i * Threads] =
          static_cast<written>(copy_bits<item>(shared_.items[i * Threads + threadIdx.x]));
    });
  }

 private:
  // Every tile but the last is whole, and gets straight code.
  template <class Body>
  WAVESORT_DEVICE void for_striped(Body body) const {
    if (count_ == length) {
      for_held<Items>(striped_layout<Threads, Items>(), body);
    } else {
      for_held<Items>(striped_layout<Threads, Items>(count_), body);
    }
  }

  template <class Body>
  WAVESORT_DEVICE void for_own_run(Body body) const {
    bits* const run = shared_.items + threadIdx.x * Items;
    const unsigned held = excess(count_, threadIdx.x * Items);
    if (held >= Items) {
      WAVESORT_UNROLL
      for (unsigned i = 0; i < Items; ++i) body(run[i]);
    } else {
      WAVESORT_NO_UNROLL
      for (unsigned i = 0; i < held; ++i) body(run[i]);
    }
  }

  const Job& job_;
  storage& shared_;
  std::ptrdiff_t first_;
  unsigned count_;
  subtotal<item> in_tile_{};  ///< of the threads before this one
  subtotal<item> total_{};
};

enum class scan_step : u8 {
  sum_tiles,
  from_scanned_sums,
  from_own_sums,  ///< each block combines the sums of the tiles before its own
};

/// One step of the multi-level scan: it writes each tile's sum, or scans each tile from the sums. No block waits for
/// another, and the order of combination depends only on the size, the tile and the wave.
template <class Job>
struct level_scan_kernel {
  using sum = subtotal<typename Job::item>;

  Job job;
  array_extent extent;
  u64 span;  ///< how many items of `extent` each item of this level stands for
  bits_of<typename Job::item>* sums;
  scan_step step;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template shape<Family>;
    using tile_type = scan_tile<Job, shape.threads, shape.items>;

    struct storage {
      typename tile_type::storage tile;
      sum before;
    };

    static WAVESORT_DEVICE void run(const level_scan_kernel& self, storage& shared) {
      const u64 n = ceil_div(self.extent.count(), self.span);
      for (u64 index = blockIdx.x; index * tile_type::length < n; index += gridDim.x) {
        if (self.step != scan_step::sum_tiles && threadIdx.x < wave_size) {
          const sum before = sum_before(self, index);
          if (threadIdx.x == 0) shared.before = before;
        }
        const tile_type tile(self.job, n, index, shared.tile);
        if (self.step != scan_step::sum_tiles) {
          tile.write(shared.before);
        } else if (threadIdx.x == 0) {
          self.sums[index] = tile.total().bits;
        }
        __syncthreads();
      }
    }

    /// One wave calls.
    static WAVESORT_DEVICE sum sum_before(const level_scan_kernel& self, u64 index) {
      if (index == 0) return {};
      if (self.step == scan_step::from_scanned_sums) return {self.sums[index - 1], 1};
      const auto count = static_cast<unsigned>(index);
      const unsigned a_lane = ceil_div(count, wave_size);
      sum mine{};
      for (unsigned i = threadIdx.x * a_lane; i < lesser((threadIdx.x + 1) * a_lane, count); ++i) {
        mine = self.job.combine(mine, {self.sums[i], 1});
      }
      return warp_scan<sum, wave_size>::total(mine, self.job.combine);
    }
  };
};

/// What a tile tells later ones; it starts as zero. Each word holds a flag above 32 bits of the sum, so relaxed atomics
/// are enough: a flag is written once with one sum, and words whose flags agree belong together.
///
/// Statuses lie apart, because polling one would otherwise delay the stores to its neighbours.
template <class T>
class alignas(64) tile_status {
  static constexpr unsigned words = ceil_div<unsigned>(sizeof(T), 4);
  struct pieces {
    u32 of[words];
  };

 public:
  enum flag : u32 { nothing, own_sum, sum_from_start };

  WAVESORT_DEVICE void publish(const subtotal<T>& sum, flag meaning) {
    const auto parts = copy_bits<pieces>(sum.bits);
    WAVESORT_UNROLL
    for (unsigned i = 0; i < words; ++i) store_relaxed(words_ + i, u64{meaning} << 32 | parts.of[i]);
  }

  [[nodiscard]] WAVESORT_DEVICE flag read(subtotal<T>& sum) const {
    pieces parts{};
    u32 common = ~0U;
    WAVESORT_UNROLL
    for (unsigned i = 0; i < words; ++i) {
      const u64 word = load_relaxed(words_ + i);
      parts.of[i] = static_cast<u32>(word);
      common &= static_cast<u32>(word >> 32);  // different flags share no bit
    }
    sum = {copy_bits<bits_of<T>>(parts), 1};
    return static_cast<flag>(common);
  }

 private:
  u64 words_[words];
};

/// The scan in one pass. Tiles are taken by ticket, so a block waits only for blocks that are running. How the sums
/// are grouped depends on timing, which only an exactly associative operator hides.
template <class Job>
struct chained_scan_kernel {
  using sum = subtotal<typename Job::item>;
  using status = tile_status<typename Job::item>;

  Job job;
  u64 n;
  u64* tickets;  ///< starts as zero; with one tile, neither this nor `statuses` is used
  status* statuses;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template shape<Family>;
    using tile_type = scan_tile<Job, shape.threads, shape.items>;

    struct storage {
      typename tile_type::storage tile;
      u64 ticket;
      sum before;
    };

    static WAVESORT_DEVICE void run(const chained_scan_kernel& self, storage& shared) {
      const bool alone = self.n <= tile_type::length;
      // The turns of all the blocks add up to the tiles, so every ticket is one.
      for (u64 turn = blockIdx.x; turn * tile_type::length < self.n; turn += gridDim.x) {
        if (threadIdx.x == 0) shared.ticket = alone ? 0 : fetch_add(self.tickets, 1);
        __syncthreads();
        const u64 index = shared.ticket;
        const tile_type tile(self.job, self.n, index, shared.tile);
        if (threadIdx.x < wave_size) {
          const sum before = alone ? sum{} : sum_before(self, index, tile.total());
          if (threadIdx.x == 0) shared.before = before;
        }
        __syncthreads();
        tile.write(shared.before);
      }
    }

    /// One wave reads the earlier tiles, a lane each, back to one that knows its sum from the start.
    static WAVESORT_DEVICE sum sum_before(const chained_scan_kernel& self, u64 index, const sum& own) {
      const unsigned lane = threadIdx.x;
      if (lane == 0 && index != 0) self.statuses[index].publish(own, status::own_sum);
      sum before{};
      for (u64 end = index; end != 0;) {
        sum seen{};
        auto meaning = status::own_sum;
        if (end + lane >= wave_size) {
          while ((meaning = self.statuses[end + lane - wave_size].read(seen)) == status::nothing) back_off();
        }
        const unsigned past_nearest = bit_length(ballot(meaning == status::sum_from_start));
        if (lane + 1 < past_nearest) seen = {};
        before = self.job.combine(warp_scan<sum, wave_size>::total(seen, self.job.combine), before);
        end = past_nearest != 0 ? 0 : end - wave_size;  // tile 0 publishes nothing but its sum from the start
      }
      if (lane == 0) self.statuses[index].publish(self.job.combine(before, own), status::sum_from_start);
      return before;
    }
  };
};

}  // namespace wavesort::detail
