// Numbers the runs of an array in one pass, as a stream compaction with decoupled look-back does. A run is a range of
// consecutive positions, such as a run of equal keys. A `Source` says where runs begin, and receives the results:
//
//   load(i, is_last)               reads an `item` and computes nothing from it, so that a thread's loads overlap
//   begins(item)                   whether a run begins at this item
//   label(item)                    an alternative to `begins`: a run begins wherever the label changes
//   write(i, item, begins, count)  receives the number of runs that begin at or before `i`. It is called only where
//                                  a run begins, unless the source sets `writes_every_position`
//   finish(n, count)               receives the total number of runs, in one thread
#pragma once

#include <wavesort/core/codec.hpp>
#include <wavesort/groups/groups.hpp>
#include <wavesort/scan/tile_chain.hpp>
#include <wavesort/tuning/table.hpp>
#include <wavesort/warp/match.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Source>
concept labelled_source = requires { &Source::label; };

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
      for (u64 iteration = blockIdx.x; iteration * length < n; iteration += gridDim.x) {
        if (threadIdx.x == 0) shared.ticket = self.chain.take_tile(n <= length);
        __syncthreads();
        number_tile(self, n, shared.ticket, shared);
      }
    }

    /// Each wave holds a consecutive part of the tile in a striped arrangement: a lane's item i is at i * `wave_size`
    /// from its first.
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
        const auto filler = source.load(n - 1, true);  // a user's `encode` must see only the user's keys
        unrolled<shape.items>([&](unsigned i) {
          items[i] = i < held ? source.load(first + i * wave_size, i * wave_size + 1 == left) : filler;
        });
      }
      const u32 begins = head_flags(source, items, lesser(first - lane_id(), n)) & low_bits<u32>(held);

      const u32 of_wave = wave_inclusive_sum(count_ones(begins));
      if (lane_id() == wave_size - 1) shared.of_wave[wave] = of_wave;
      __syncthreads();
      const u32 inclusive = wave_inclusive_sum(lane_id() < shape.threads / wave_size ? shared.of_wave[lane_id()] : 0);
      if (wave == 0) look_back(self, n, tile, shuffle_item<wave_size>(inclusive, wave_size - 1), shared);
      u32 runs = shuffle_item<wave_size>(inclusive, wave) - shuffle_item<wave_size>(of_wave, wave_size - 1);
      __syncthreads();

      if (!Source::writes_every_position && ballot(begins != 0) == 0) return;
      const u64 before = shared.before;
      const lane_mask up_to_me = ~lane_mask{0} >> (wave_size - 1 - lane_id());
      unrolled<shape.items>([&](unsigned i) {
        const bool mine = (begins >> i & 1) != 0;
        const lane_mask begin_lanes = ballot(mine);
        if (Source::writes_every_position ? i < held : mine)
          source.write(first + i * wave_size, items[i], mine, before + (runs + count_lanes(begin_lanes & up_to_me)));
        runs += count_lanes(begin_lanes);
      });
    }

    /// Returns a mask whose bit i is set if a run begins at this lane's item i. The wave's part begins at `start`.
    static WAVESORT_DEVICE u32 head_flags(const Source& source, const typename Source::item (&items)[shape.items],
                                          [[maybe_unused]] u64 start) {
      u32 flags = 0;
      if constexpr (labelled_source<Source>) {
        // Lane 0's predecessor is the last lane's previous item, so the last lane sends that item's label.
        auto last = source.label(source.load(excess(start, 1), false));
        unrolled<shape.items>([&](unsigned i) {
          const auto own = source.label(items[i]);
          const auto before =
              shuffle_item<wave_size>(lane_id() == wave_size - 1 ? last : own, (lane_id() - 1) % wave_size);
          flags |= own != before ? 1U << i : 0;
          last = own;
        });
        if (start == 0 && lane_id() == 0) flags |= 1;
      } else {
        unrolled<shape.items>([&](unsigned i) { flags |= source.begins(items[i]) ? 1U << i : 0; });
      }
      return flags;
    }

    /// The first wave finds how many runs begin in earlier tiles. `own` is the number that begin in this tile.
    static WAVESORT_DEVICE void look_back(const number_runs_kernel& self, u64 n, u64 tile, u32 own, storage& shared) {
      const subtotal_op<u64, plus<>> add{};
      const u64 before = add({0, 1}, self.chain.sum_before(tile, n <= length, {own, 1}, add)).bits;
      if (lane_id() != 0) return;
      shared.before = before;
      if ((tile + 1) * length >= n) self.source.finish(n, before + own);
    }
  };
};

/// The plan of `number_runs_kernel`. Its constructor takes its scratch, and it may then run many times.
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

/// The outputs that describe the runs: the offset of each, followed by the end of the last, and the number of runs.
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
    constexpr u64 limit = lesser(max_value_of<element_of<Offsets>>(), max_value_of<element_of<Count>>());
    if (n <= limit) return hipSuccess;
    return fail(hipErrorInvalidValue, "the type of %s is too narrow: it holds up to %" PRIu64 ", and n is %" PRIu64,
                limit == max_value_of<element_of<Offsets>>() ? "offsets" : "run_count", limit, n);
  }
};

template <offset_range Offsets, offset_range Count>
auto run_outputs_of(Offsets offsets, Count count) {
  const auto bounds = output_argument("offsets", offsets);
  const auto number = output_argument("run_count", count);
  return run_outputs<decltype(bounds.items), decltype(number.items)>{bounds, number};
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
