// Top-k with one wave per row, for a small k and a short row. Each lane finds its best key, and the k-th best distinct
// key among those is a bound that usually few keys pass. The wave ranks the keys that pass by comparing all pairs.
#pragma once

#include <wavesort/groups/group_spans.hpp>
#include <wavesort/radix/on_chip/ranked_code.hpp>
#include <wavesort/tuning/select.hpp>
#include <wavesort/warp/shuffle.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Query>
struct wave_head_kernel {
  using code = typename Query::code;
  static constexpr unsigned threads = 128;
  static constexpr unsigned rows_per_block = threads / min_wave_size;
  static_assert(longest_wave_head <= min_wave_size, "a lane writes each place");

  Query query;
  row_spans rows;
  u64 first_row;  ///< a grid-stride loop would make each row cost more

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape{threads, longest_wave_row(sizeof(code)) / min_wave_size,
                                      sizeof(code) <= 4 ? 12 : 6};
    static constexpr unsigned items = longest_wave_row(sizeof(code)) / wave_size;
    static constexpr unsigned batch = items / 2;
    static constexpr unsigned waves = threads / wave_size;

    struct storage {
      u16 positions[threads];
      alignas(16) ranked_code<code> candidates[threads];
    };

    /// The item that a lane has found. The lane writes it if its rank is below k.
    struct ranked_item {
      unsigned rank;
      unsigned position;
    };

    static WAVESORT_DEVICE void run(const wave_head_kernel& self, storage& shared) {
      const u64 first = self.first_row + blockIdx.x * rows_per_block + wave_index();
      WAVESORT_NO_UNROLL
      for (unsigned i = 0; i < rows_per_block; i += waves) select_row(self, first + i, shared);
    }

    static WAVESORT_DEVICE void select_row(const wave_head_kernel& self, u64 row, storage& shared) {
      if (row >= self.rows.count.capacity) return;
      group_span span{};
      self.rows.find(row, false, span);
      const auto k = static_cast<unsigned>(self.query.wanted(span));
      self.query.mark_missing(span, lane_id(), wave_size);
      if (k == 0) return;
      const ranked_item mine = select(self, span, k, shared);
      if (mine.rank < k) self.query.writer(span)(mine.rank, mine.position);
    }

    static WAVESORT_DEVICE ranked_item select(const wave_head_kernel& self, const group_span& span, unsigned k,
                                              storage& shared) {
      const auto length = static_cast<unsigned>(span.length);
      const auto keys = self.query.template keys<1>(span.in, length);
      const unsigned lane = opaque(threadIdx.x % wave_size);
      const unsigned used = ceil_div(length, wave_size);
      // Past the end of the row a lane reads the last key again, which cannot raise the bound above the k-th best key.
      code codes[items]{};
      code least = ~code{0};
      for_rows<items, batch>(used, [&](unsigned i) {
        codes[i] = keys.code_at(lesser(i * wave_size + lane, length - 1));
        least = lesser(least, codes[i]);
      });

      // These are complemented, because the wave's fast reduction finds a maximum and not a minimum.
      code best = ~least;
      code bound = 0;
      const auto take_best = [&] {
        bound = wave_greatest(best);
        if (best == bound) best = 0;
      };
      WAVESORT_NO_UNROLL
      for (unsigned left = k; left >= 4; left -= 4) unrolled<4>([&](unsigned /*i*/) { take_best(); });
      WAVESORT_NO_UNROLL
      for (unsigned left = k % 4; left != 0; --left) take_best();
      u32 failing = 0;
      unrolled<items / batch>([&](unsigned from_end) {
        const unsigned end = items - from_end * batch;
        if (end - batch >= used) return;
        unrolled<batch>([&](unsigned i) { failing = shift_in_carry(failing, codes[end - 1 - i], bound); });
      });
      u32 passing = ~failing & ((1U << (length + wave_size - 1 - lane) / wave_size) - 1);
      const unsigned inclusive = quick_inclusive_sum(count_ones(passing));
      const unsigned count = wave_max(inclusive);
      if (count > wave_size) return extract_best_repeatedly(codes, passing, used, k);

      const unsigned first = threadIdx.x - lane;
      WAVESORT_NO_UNROLL
      for (unsigned entry = first + inclusive; passing != 0; passing &= passing - 1)
        shared.positions[--entry] = static_cast<u16>(count_trailing_zeros(passing) * wave_size + lane);
      wave_barrier();
      const unsigned position = shared.positions[first + lesser(lane, count - 1)];
      // The lanes past the last candidate hold one that follows all the others, so their ranks are at least k.
      const auto mine =
          lane < count ? ranked_code<code>(keys.code_at(position), position) : ranked_code<code>(~code{0}, length);
      shared.candidates[threadIdx.x] = mine;
      wave_barrier();
      unsigned rank = 0;
      WAVESORT_NO_UNROLL
      for (unsigned other = first; other < first + count; other += 4)
        unrolled<4>([&](unsigned i) { rank += shared.candidates[other + i] < mine ? 1U : 0U; });
      return {rank, position};
    }

    /// The fallback for when more keys pass the bound than the wave has lanes, as with many ties: it extracts the best
    /// remaining key k times. `remaining` has a bit for each of the lane's codes that may still be taken.
    static WAVESORT_DEVICE ranked_item extract_best_repeatedly(const code (&codes)[items], u32 remaining, unsigned used,
                                                               unsigned k) {
      ranked_item mine{lane_id(), 0};
      WAVESORT_NO_UNROLL
      for (unsigned rank = 0; rank < k; ++rank) {
        code best = 0;
        unsigned position = ~0U;
        for_rows<items>(used, [&](unsigned i) {
          if ((remaining >> i & 1) == 0 || (position != ~0U && ~codes[i] <= best)) return;
          best = ~codes[i];
          position = i * wave_size + lane_id();
        });
        const bool has_best = best == wave_greatest(best);
        const unsigned taken = ~wave_max(has_best ? ~position : 0);
        if (position == taken) remaining &= ~(1U << taken / wave_size);
        if (rank == mine.rank) mine.position = taken;
      }
      return mine;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
