// Numbers the positions at which runs begin, in one pass. A `Source` says where those are and what becomes of them:
//
//   load(i, is_last)             reads an `item`, and works nothing out, so that a thread's loads overlap
//   begins(item)                 whether a run begins there; or else `label(item)`, and one does wherever that changes
//   write(i, item, begins, runs) hears how many begin at or before it; only where one does, unless it `hears_all`
//   finish(n, runs)              is called by one thread
#pragma once

#include <wavesort/core/codec.hpp>
#include <wavesort/groups/groups.hpp>
#include <wavesort/scan/tile_chain.hpp>
#include <wavesort/tuning/table.hpp>
#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Source>
struct number_runs_kernel {
  Source source;
  array_extent extent;
  tile_chain<u64> chain;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = run_shape(sizeof(typename Source::item));
    static constexpr unsigned length = capacity_of(shape);

    struct storage {
      u32 of_wave[shape.threads / min_wave_size];
      u64 ticket;
      u64 before;
    };

    static WAVESORT_DEVICE void run(const number_runs_kernel& self, storage& shared) {
      const u64 n = self.extent.count();
      if (n == 0 && blockIdx.x == 0 && threadIdx.x == 0) self.source.finish(0, 0);
      for (u64 turn = blockIdx.x; turn * length < n; turn += gridDim.x) {
        if (threadIdx.x == 0) shared.ticket = self.chain.take_tile(n <= length);
        __syncthreads();
        number_tile(self, n, shared.ticket, shared);
      }
    }

    /// Each wave holds a stretch of the tile, in rows of a position a lane.
    static WAVESORT_DEVICE void number_tile(const number_runs_kernel& self, u64 n, u64 tile, storage& shared) {
      const Source& source = self.source;
      const unsigned wave = wave_index();
      const u64 first = tile * length + (wave * wave_size * shape.items + lane_id());
      const auto left = static_cast<unsigned>(lesser(excess(n, first), length + 1));
      const unsigned held = lesser(ceil_div(left, wave_size), shape.items);
      typename Source::item items[shape.items]{};
      if ((tile + 1) * length < n) {
        unrolled<shape.items>([&](unsigned i) { items[i] = source.load(first + i * wave_size, false); });
      } else {
        const auto filler = source.load(n - 1, true);  // since a user's `encode` must see only the user's keys
        unrolled<shape.items>([&](unsigned i) {
          items[i] = i < held ? source.load(first + i * wave_size, i * wave_size + 1 == left) : filler;
        });
      }
      const u32 begins = rows_that_begin(source, items, lesser(first - lane_id(), n)) & low_bits<u32>(held);

      const u32 of_wave = wave_inclusive_sum(count_ones(begins));
      if (lane_id() == wave_size - 1) shared.of_wave[wave] = of_wave;
      __syncthreads();
      const u32 through = wave_inclusive_sum(lane_id() < shape.threads / wave_size ? shared.of_wave[lane_id()] : 0);
      if (wave == 0) look_back(self, n, tile, item_from<wave_size>(through, wave_size - 1), shared);
      u32 runs = item_from<wave_size>(through, wave) - item_from<wave_size>(of_wave, wave_size - 1);
      __syncthreads();

      if (!Source::hears_all && ballot(begins != 0) == 0) return;
      const u64 before = shared.before;
      const lane_mask up_to_me = ~lane_mask{0} >> (wave_size - 1 - lane_id());
      unrolled<shape.items>([&](unsigned i) {
        const bool mine = (begins >> i & 1) != 0;
        const lane_mask row = ballot(mine);
        if (Source::hears_all ? i < held : mine)
          source.write(first + i * wave_size, items[i], mine, before + (runs + count_lanes(row & up_to_me)));
        runs += count_lanes(row);
      });
    }

    /// A bit for each. The wave's stretch begins at `start`.
    static WAVESORT_DEVICE u32 rows_that_begin(const Source& source, const typename Source::item (&items)[shape.items],
                                               [[maybe_unused]] u64 start) {
      u32 rows = 0;
      if constexpr (requires { source.label(items[0]); }) {
        // The last lane passes on its label of the row before.
        auto last = source.label(source.load(excess(start, 1), false));
        unrolled<shape.items>([&](unsigned i) {
          const auto own = source.label(items[i]);
          const auto before =
              item_from<wave_size>(lane_id() == wave_size - 1 ? last : own, (lane_id() - 1) % wave_size);
          rows |= own != before ? 1U << i : 0;
          last = own;
        });
        if (start == 0 && lane_id() == 0) rows |= 1;
      } else {
        unrolled<shape.items>([&](unsigned i) { rows |= source.begins(items[i]) ? 1U << i : 0; });
      }
      return rows;
    }

    static WAVESORT_DEVICE void look_back(const number_runs_kernel& self, u64 n, u64 tile, u32 own, storage& shared) {
      const subtotal_op<u64, plus<>> add{};
      const u64 before = add({0, 1}, self.chain.sum_before(tile, n <= length, {own, 1}, add)).bits;
      if (lane_id() != 0) return;
      shared.before = before;
      if ((tile + 1) * length >= n) self.source.finish(n, before + own);
    }
  };
};

/// A plan takes its scratch when it is made. It may run many times.
template <class Item>
class run_numbering {
 public:
  run_numbering(scratch_layout& layout, array_extent extent)
      : extent_(extent), chain_(layout, ceil_div(extent.capacity, capacity_of(run_shape(sizeof(Item))))) {}

  template <class Source>
  void run(launcher& gpu, const char* stage, const Source& source) const {
    using kernel = number_runs_kernel<Source>;
    static_assert(capacity_of(run_shape(sizeof(typename Source::item))) >= capacity_of(run_shape(sizeof(Item))));
    const u64 tiles = ceil_div(extent_.capacity, capacity_of(gpu.shape_of<kernel>()));
    chain_.clear(gpu, tiles);
    gpu.launch(stage, tiles, kernel{source, extent_, chain_});
  }

 private:
  array_extent extent_;
  tile_chain<u64> chain_;
};

/// The outputs that say where runs lie: one more offset than there are runs, and their number.
template <class Offsets, class Count>
struct run_outputs {
  array_argument<Offsets> offsets;
  array_argument<Count> count;

  struct writer {
    mutable Offsets offsets;
    mutable Count count;

    WAVESORT_DEVICE void begin(u64 run, u64 position) const {
      offsets[static_cast<std::ptrdiff_t>(run)] = static_cast<element_of<Offsets>>(position);
    }
    WAVESORT_DEVICE void finish(u64 n, u64 runs) const {
      begin(runs, n);
      count[0] = static_cast<element_of<Count>>(runs);
    }
  };

  [[nodiscard]] writer writing() const { return {offsets.items, count.items}; }

  [[nodiscard]] memory_uses uses(const auto& groups) const {
    return {offsets.use({groups.items() + 1}, access::write), count.use({1}, access::write)};
  }

  [[nodiscard]] static hipError_t check(u64 n) {
    constexpr u64 most = lesser(most_in<element_of<Offsets>>(), most_in<element_of<Count>>());
    if (n <= most) return hipSuccess;
    return fail(hipErrorInvalidValue, "the type of %s is too narrow: it holds up to %" PRIu64 ", and n is %" PRIu64,
                most == most_in<element_of<Offsets>>() ? "offsets" : "run_count", most, n);
  }
};

template <offset_range Offsets, offset_range Count>
auto run_outputs_of(Offsets offsets, Count count) {
  const auto bounds = output_argument("offsets", offsets);
  const auto number = output_argument("run_count", count);
  return run_outputs<decltype(bounds.items), decltype(number.items)>{bounds, number};
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
