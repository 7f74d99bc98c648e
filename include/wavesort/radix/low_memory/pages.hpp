// How the low-memory sort makes room for its output in the array that holds its input.
//
// The sorted runs are cut into *pages*, and memory into *frames* of the same size: the array's, and then some spare
// ones in scratch. Page i begins in frame i. It is *live* until all its items have been merged, and then its frame is
// free. Before a chunk of the array is written, its live pages are evicted to free frames beyond it.
//
// Those are always enough. The chunks before it have used up as many items as they hold, and so as many pages, but for
// one partly merged page in each run after the first. The spare frames make up for those and for the chunk itself.
#pragma once

#include <wavesort/groups/each_place.hpp>
#include <wavesort/tuning/low_memory.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The lengths of one chunk's two lists.
struct eviction_counts {
  u64 occupied;
  u64 vacant;
};

/// The page table, and the other bookkeeping in scratch.
struct page_table {
  u64 n;
  unsigned page_bits;
  u64 pages;
  u64 chunk_pages;
  u64 spare_frames;
  unsigned runs;

  u64* splits;              ///< see `splits_before`
  u64* frame_of;            ///< for each page
  u64* page_in;             ///< for each frame, and `pages` or more if it has had none
  u64* occupied;            ///< the frames of the present chunk that hold live pages
  u64* vacant;              ///< the free frames beyond it
  eviction_counts* counts;  ///< for each chunk

  /// For up to `chunks` runs. What it takes of `layout` never falls as `items` grows.
  page_table(scratch_layout& layout, u64 items, unsigned log_page, unsigned chunks)
      : n(items),
        page_bits(log_page),
        pages(ceil_div(n, page_items())),
        chunk_pages(ceil_div(pages, chunks)),
        // Pages of one item are never partly merged.
        spare_frames(chunk_pages + (page_bits == 0 ? 0 : chunks - 1)),
        runs(static_cast<unsigned>(ceil_div(pages, larger(chunk_pages, 1)))),
        splits(layout.take<u64>((pages + 1) * chunks)),
        frame_of(layout.take<u64>(pages)),
        page_in(layout.take<u64>(frames())),
        occupied(layout.take<u64>(chunk_pages)),
        vacant(layout.take<u64>(spare_frames)),
        counts(layout.take<eviction_counts>(chunks)) {}

  [[nodiscard]] WAVESORT_HOST_DEVICE u64 page_items() const { return u64{1} << page_bits; }
  [[nodiscard]] WAVESORT_HOST_DEVICE u64 frames() const { return pages + spare_frames; }
  [[nodiscard]] WAVESORT_HOST_DEVICE u64 first_page(unsigned chunk) const { return lesser(chunk * chunk_pages, pages); }
  [[nodiscard]] WAVESORT_HOST_DEVICE u64 page_begin(u64 page) const { return lesser(page << page_bits, n); }
  [[nodiscard]] WAVESORT_HOST_DEVICE u64 chunk_begin(unsigned chunk) const { return page_begin(first_page(chunk)); }

  /// Only the last page may be short. It is live to the end, so its short frame never takes another page.
  [[nodiscard]] WAVESORT_DEVICE unsigned items_in(u64 page) const {
    return static_cast<unsigned>(page_begin(page + 1) - page_begin(page));
  }

  /// For each run, the position of its first item that belongs in this page of the output or after it.
  [[nodiscard]] WAVESORT_DEVICE u64* splits_before(u64 page) const { return splits + page * runs; }

  /// Where the item now is that the runs had at `position`. An address counts items through all the frames.
  [[nodiscard]] WAVESORT_DEVICE u64 address_of(u64 position) const {
    return frame_of[position >> page_bits] << page_bits | (position & (page_items() - 1));
  }

  /// The keys or the values from `address` to the end of its frame.
  template <class Buffers>
  WAVESORT_DEVICE typename Buffers::view at(const Buffers& items, u64 address) const {
    const u64 first_spare = pages << page_bits;
    const bool is_spare = address >= first_spare;
    return items.at(is_spare ? side::spare : side::output, is_spare ? address - first_spare : address);
  }
};

/// A visitor of every frame.
struct reset_frame {
  page_table table;

  WAVESORT_DEVICE void operator()(const group_span& /*array*/, u64 frame) const {
    table.page_in[frame] = frame;
    if (frame < table.pages) table.frame_of[frame] = frame;
    if (frame < table.runs) table.counts[frame] = {0, 0};
  }
};

/// A visitor of the frames from the first of `chunk` on. The lists come in any order, which no result depends on.
struct list_frame {
  page_table table;
  unsigned chunk;

  WAVESORT_DEVICE void operator()(const group_span& /*array*/, u64 place) const {
    const u64 frame = table.first_page(chunk) + place;
    const u64 page = table.page_in[frame];
    const u64* const merged_until = table.splits_before(table.first_page(chunk));
    const bool is_live = page < table.pages && page >= merged_until[page / table.chunk_pages] >> table.page_bits;
    const bool in_chunk = frame < table.first_page(chunk + 1);
    if (in_chunk && is_live) table.occupied[fetch_add(&table.counts[chunk].occupied, 1)] = frame;
    if (!in_chunk && !is_live) table.vacant[fetch_add(&table.counts[chunk].vacant, 1)] = frame;
  }
};

/// Writes `count` items to `to`, from `read(item, part)`. Neighbouring lanes take neighbouring pieces. The block's
/// `Threads` threads call together.
template <unsigned Threads, class Buffers, class Read>
WAVESORT_DEVICE void copy_pieces(unsigned count, Read read, const typename Buffers::view& to) {
  constexpr unsigned pieces = Buffers::pieces;
  constexpr unsigned together = pieces_copied_together(sizeof(typename Buffers::piece));
  const unsigned all = count * pieces;
  WAVESORT_NO_UNROLL
  for (unsigned first = threadIdx.x; first < all; first += together * Threads) {
    typename Buffers::piece held[together];
    unrolled<together>([&](unsigned i) {
      const unsigned at = lesser(first + i * Threads, all - 1);
      held[i] = read(at / pieces, at % pieces);
    });
    unrolled<together>([&](unsigned i) {
      const unsigned at = first + i * Threads;
      if (at < all) to.set(at / pieces, held[i], at % pieces);
    });
  }
}

/// Moves the page in each occupied frame to a vacant one, with a block for each. No frame is in both lists.
template <class Keys, class Values>
struct evict_pages_kernel {
  Keys keys;
  Values values;
  page_table table;
  unsigned chunk;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = eviction_shape(sizeof(typename Keys::piece));
    struct storage {};

    static WAVESORT_DEVICE void run(const evict_pages_kernel& self, storage& /*shared*/) {
      const page_table& table = self.table;
      const u64 evicted = table.counts[self.chunk].occupied;
      for (u64 i = blockIdx.x; i < evicted; i += gridDim.x) {
        const u64 from = table.occupied[i];
        const u64 to = table.vacant[i];
        copy_frame(table, self.keys, from, to);
        if constexpr (Values::pieces != 0) copy_frame(table, self.values, from, to);
        if (threadIdx.x == 0) {
          const u64 page = table.page_in[from];
          table.page_in[to] = page;
          table.frame_of[page] = to;
        }
      }
    }

    template <class Buffers>
    static WAVESORT_DEVICE void copy_frame(const page_table& table, const Buffers& items, u64 from, u64 to) {
      const auto source = items.at(side::output, from << table.page_bits);
      const auto read = [&](unsigned item, unsigned part) { return source.get(item, part); };
      copy_pieces<shape.threads, Buffers>(table.items_in(from), read, table.at(items, to << table.page_bits));
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
