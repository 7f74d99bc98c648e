// A multiway merge of all the sorted runs into one chunk of the array, with a block for each page of the output.
// pages.hpp defines pages, frames and addresses.
//
// A page takes one slice of each run, between two splits. The block loads the slices end to end, and merges them in
// shared memory by up to four rounds of merge path. So each item is read once and written once, however many runs there
// are. A slice is no longer than a page, so it lies in at most two frames, and is loaded as two *fragments*.
#pragma once

#include <wavesort/block/merge_sort.hpp>
#include <wavesort/compare/by_codes.hpp>
#include <wavesort/radix/low_memory/pages.hpp>
#include <wavesort/warp/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Where the slices of one page are, in memory and in the tile. It belongs in shared memory.
struct page_slices {
  static constexpr unsigned fragments = 2 * max_merged_chunks;

  u64 origins[fragments];  ///< add an item's position in the tile to get its address
  u32 starts[fragments + 1];

  /// The block's first `fragments` threads call together. Put a barrier after it.
  WAVESORT_DEVICE void look_up(const page_table& table, u64 page) {
    const unsigned run = threadIdx.x / 2;
    const u64 begin = run < table.runs ? table.splits_before(page)[run] : 0;
    const u64 end = run < table.runs ? table.splits_before(page + 1)[run] : 0;
    const u64 cut = lesser(end, (begin | (table.page_items() - 1)) + 1);
    const u64 first = threadIdx.x % 2 == 0 ? begin : cut;
    const auto length = static_cast<u32>((threadIdx.x % 2 == 0 ? cut : end) - first);
    const u32 through = warp_scan<u32, fragments>::inclusive(length);
    if (length != 0) origins[threadIdx.x] = table.address_of(first) - (through - length);
    if (threadIdx.x == 0) starts[0] = 0;
    starts[threadIdx.x + 1] = through;
  }

  /// Finds the addresses of the items at `position(i)` in the tile.
  template <unsigned Count, class Position>
  WAVESORT_DEVICE void find_addresses(Position position, u64 (&addresses)[Count]) const {
    unsigned fragment[Count]{};
    search_together<2>(fragment, fragments - 1, [&](unsigned i, unsigned f) { return starts[f + 1] > position(i); });
    unrolled<Count>([&](unsigned i) { addresses[i] = origins[fragment[i]] + position(i); });
  }

  /// The merges make a binary tree with `max_merged_chunks` leaves, over which the runs are spread evenly.
  [[nodiscard]] WAVESORT_DEVICE unsigned leaf_start(unsigned leaf, unsigned runs) const {
    return starts[2 * (leaf * runs / max_merged_chunks)];
  }
};

/// One thread's part in a round. It is number `thread` of the `threads` that merge `pair`, and is idle if `threads` is
/// zero.
struct merge_share {
  adjacent_runs pair{};
  unsigned thread = 0;
  unsigned threads = 0;
};

/// The longest page that a block of `shape` can merge. In each pair of a round, the last thread may be only partly
/// used.
constexpr unsigned longest_merged_page(tile_shape shape) {
  return (shape.threads - max_merged_chunks / 2) * shape.items;
}

template <class Values>
inline constexpr bool stages_values = Values::pieces == 1 && sizeof(typename Values::piece) <= widest_staged_value;

/// `Shape` is a `shape_setting`. No live page may lie in the chunk.
template <class Order, class Keys, class Values, class Shape>
struct merge_pages_kernel {
  Order order;
  Keys keys;
  Values values;
  page_table table;
  unsigned chunk;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Shape::shape;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    static constexpr bool has_values = Values::pieces != 0;
    using key = typename Keys::piece;
    using staged_value = std::conditional_t<stages_values<Values>, typename Values::piece, u8>;

    struct storage {
      union {
        uninitialized_array<key, threads * items> keys;
        uninitialized_array<staged_value, threads * items> values;
      };
      u16 sources[has_values ? threads * items : 1];  ///< the position at which each key was loaded
      page_slices slices;
    };

    static WAVESORT_DEVICE void run(const merge_pages_kernel& self, storage& shared) {
      const page_table& table = self.table;
      const u64 end = table.first_page(self.chunk + 1);
      for (u64 page = table.first_page(self.chunk) + blockIdx.x; page < end; page += gridDim.x) {
        if (threadIdx.x < page_slices::fragments) shared.slices.look_up(table, page);
        __syncthreads();
        staged_value values[items];
        load(self, shared, table.items_in(page), values);
        __syncthreads();
        WAVESORT_NO_UNROLL
        for (unsigned leaves = 1; leaves < max_merged_chunks; leaves *= 2) merge_round(self, shared, leaves);
        store(self, shared, page, values);
        __syncthreads();
      }
    }

    /// Positions past `count` repeat the last item, which saves a branch round each load.
    static WAVESORT_DEVICE void load(const merge_pages_kernel& self, storage& shared, unsigned count,
                                     [[maybe_unused]] staged_value (&values)[items]) {
      const striped_layout<threads, items> layout;
      u64 addresses[items];
      shared.slices.find_addresses([&](unsigned i) { return lesser(layout.position(i), count - 1); }, addresses);
      key keys[items];
      unrolled<items>([&](unsigned i) {
        keys[i] = self.table.at(self.keys, addresses[i]).get(0U);
        if constexpr (stages_values<Values>) values[i] = self.table.at(self.values, addresses[i]).get(0U);
      });
      unrolled<items>([&](unsigned i) {
        shared.keys[layout.position(i)] = keys[i];
        if constexpr (has_values) shared.sources[layout.position(i)] = static_cast<u16>(layout.position(i));
      });
    }

    /// Distributes the threads among the pairs of subtrees that have `leaves` leaves each. A pair with an empty half is
    /// already merged. Returns whether any thread has work.
    static WAVESORT_DEVICE bool assign_threads(const page_slices& slices, unsigned runs, unsigned leaves,
                                               merge_share& own) {
      unsigned assigned = 0;
      adjacent_runs pair{};
      WAVESORT_NO_UNROLL
      for (unsigned leaf = 0; leaf < max_merged_chunks; leaf += 2 * leaves) {
        pair = {pair.end, slices.leaf_start(leaf + leaves, runs), slices.leaf_start(leaf + 2 * leaves, runs)};
        if (pair.begin == pair.middle || pair.middle == pair.end) continue;
        const unsigned needed = ceil_div(pair.end - pair.begin, items);
        if (threadIdx.x - assigned < needed) own = {pair, threadIdx.x - assigned, needed};
        assigned += needed;
      }
      return assigned != 0;
    }

    static WAVESORT_DEVICE void merge_round(const merge_pages_kernel& self, storage& shared, unsigned leaves) {
      merge_share own;
      if (!assign_threads(shared.slices, self.table.runs, leaves, own)) return;
      const unsigned begin = own.pair.begin;
      const unsigned first = begin + own.thread * items;
      const unsigned count = own.pair.end - first;
      key keys[items]{};
      unsigned sources[items]{};
      if (own.threads != 0) {
        const key* const tile = &shared.keys[begin];
        by_codes<Order> less{self.order};
        no_value unchecked;
        merge_in_tile<true>(tile, unchecked, {0, own.pair.middle - begin, own.pair.end - begin}, own.thread,
                            own.threads, keys, sources, whole_tile{}, less);
      }
      if constexpr (has_values) {
        unrolled<items>([&](unsigned i) { sources[i] = shared.sources[i < count ? begin + sources[i] : 0]; });
      }
      __syncthreads();
      unrolled<items>([&](unsigned i) {
        if (i >= count) return;
        shared.keys[first + i] = keys[i];
        if constexpr (has_values) shared.sources[first + i] = static_cast<u16>(sources[i]);
      });
      __syncthreads();
    }

    static WAVESORT_DEVICE void store(const merge_pages_kernel& self, storage& shared, u64 page,
                                      [[maybe_unused]] const staged_value (&values)[items]) {
      const page_table& table = self.table;
      const striped_layout<threads, items> layout(table.items_in(page));
      const auto keys_out = self.keys.at(side::output, table.page_begin(page));
      for_held<items>(layout, [&](unsigned i) { keys_out.set(layout.position(i), shared.keys[layout.position(i)]); });
      if constexpr (stages_values<Values>) {
        __syncthreads();
        unrolled<items>([&](unsigned i) { shared.values[layout.position(i)] = values[i]; });
        __syncthreads();
        const auto values_out = self.values.at(side::output, table.page_begin(page));
        for_held<items>(layout, [&](unsigned i) {
          values_out.set(layout.position(i), shared.values[shared.sources[layout.position(i)]]);
        });
      } else if constexpr (has_values) {
        const auto read = [&](unsigned item, unsigned part) {
          const unsigned source = shared.sources[item];
          u64 address[1];
          shared.slices.find_addresses([&](unsigned /*only*/) { return source; }, address);
          return table.at(self.values, address[0]).get(0U, part);
        };
        copy_pieces<threads, Values>(table.items_in(page), read, self.values.at(side::output, table.page_begin(page)));
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
