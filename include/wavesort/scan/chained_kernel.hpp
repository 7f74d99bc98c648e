// The kernel of the scan in one pass, where a tile learns what came before it from blocks that are running.
#pragma once

#include <wavesort/engine/kernel.hpp>
#include <wavesort/scan/tile.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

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

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
