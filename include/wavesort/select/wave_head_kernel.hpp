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
  static_assert(longest_wave_head <= min_wave_size, "a lane writes each place");

  Query query;
  row_spans rows;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape{threads, longest_wave_row(sizeof(code)) / min_wave_size, 6};
    static constexpr unsigned items = longest_wave_row(sizeof(code)) / wave_size;
    static constexpr unsigned waves = threads / wave_size;

    struct storage {
      u16 positions[threads];
      ranked_code<code> candidates[threads];
    };

    /// The item that a lane has found. The lane writes it if its rank is below k.
    struct ranked_item {
      unsigned rank;
      unsigned position;
    };

    static WAVESORT_DEVICE void run(const wave_head_kernel& self, storage& shared) {
      WAVESORT_NO_UNROLL
      for (u64 row = u64{blockIdx.x} * waves + wave_index(); row < self.rows.count.capacity;
           row += u64{gridDim.x} * waves) {
        group_span span{};
        self.rows.find(row, false, span);
        const auto k = static_cast<unsigned>(self.query.wanted(span));
        self.query.mark_missing(span, lane_id(), wave_size);
        if (k == 0) continue;
        const ranked_item mine = select(self, span, k, shared);
        if (mine.rank < k) self.query.put(span, mine.rank, mine.position);
      }
    }

    static WAVESORT_DEVICE ranked_item select(const wave_head_kernel& self, const group_span& span, unsigned k,
                                              storage& shared) {
      const auto keys = self.query.template keys<1>(span.in, span.length);
      const auto length = static_cast<unsigned>(span.length);
      const unsigned lane = opaque(threadIdx.x) % wave_size;
      const unsigned used = ceil_div(length, wave_size);
      // A score is a complemented code, because the wave's fast reduction finds a maximum and not a minimum.
      code scores[items]{};
      for_rows<items>(used, [&](unsigned i) { scores[i] = ~keys.code_at(lesser(i * wave_size + lane, length - 1)); });
      code best = 0;
      for_rows<items>(used, [&](unsigned i) { best = larger(best, i * wave_size + lane < length ? scores[i] : 0); });

      code bound = 0;
      WAVESORT_NO_UNROLL
      for (unsigned i = 0; i < k; ++i) {
        bound = wave_greatest(best);
        if (best == bound) best = 0;
      }
      u32 passing = 0;
      for_rows<items>(used, [&](unsigned i) { passing |= scores[i] >= bound ? 1U << i : 0; });
      passing &= low_bits<u32>(ceil_div(excess(length, lane), wave_size));
      const unsigned inclusive = wave_inclusive_sum(count_ones(passing));
      const unsigned count = wave_max(inclusive);
      if (count > wave_size) return extract_best_repeatedly(scores, passing, used, k);

      const unsigned first = threadIdx.x - lane;
      WAVESORT_NO_UNROLL
      for (unsigned entry = first + inclusive; passing != 0; passing &= passing - 1)
        shared.positions[--entry] = static_cast<u16>(count_trailing_zeros(passing) * wave_size + lane);
      wave_barrier();
      const unsigned position = shared.positions[first + lesser(lane, count - 1)];
      const ranked_code<code> mine(keys.code_at(position), position);
      shared.candidates[threadIdx.x] = mine;
      wave_barrier();
      // The lanes past the last candidate hold copies of it. Starting their ranks at k keeps them from writing.
      unsigned rank = lane < count ? 0 : k;
      WAVESORT_NO_UNROLL
      for (unsigned other = 0; other < count; other += 4) {
        unrolled<4>(
            [&](unsigned i) { rank += other + i < count && shared.candidates[first + other + i] < mine ? 1U : 0U; });
      }
      return {rank, position};
    }

    /// The fallback for when more keys pass the bound than the wave has lanes, as with many ties: it extracts the best
    /// remaining key k times. `remaining` has a bit for each of the lane's scores that may still be taken.
    static WAVESORT_DEVICE ranked_item extract_best_repeatedly(const code (&scores)[items], u32 remaining,
                                                               unsigned used, unsigned k) {
      ranked_item mine{lane_id(), 0};
      WAVESORT_NO_UNROLL
      for (unsigned rank = 0; rank < k; ++rank) {
        code best = 0;
        unsigned position = ~0U;
        for_rows<items>(used, [&](unsigned i) {
          if ((remaining >> i & 1) == 0 || (position != ~0U && scores[i] <= best)) return;
          best = scores[i];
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
