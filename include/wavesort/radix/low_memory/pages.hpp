// The page table by which the low-memory sort (sort.hpp) frees space for its output in the array that holds its input.
//
// The sorted runs are divided into *pages*, and memory into *frames* of the same size: first the array's frames, and
// then some spare ones in scratch. Page i starts in frame i. A page is *live* until all its items have been merged, and
// then its frame is free. Before a chunk of the array is written, the live pages in it are evicted to free frames
// beyond it.
//
// There are always enough free frames. Writing the earlier chunks consumed as many items as they hold. That freed as
// many pages as they hold, except for up to one partly merged page in each run after the first. The spare frames make
// up for those pages and for the chunk itself.
#pragma once

#include <wavesort/groups/each_position.hpp>
#include <wavesort/tuning/low_memory.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The lengths of `page_table::occupied` and `page_table::vacant` for one chunk.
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
  u64* frame_of;            ///< the frame that holds each page
  u64* page_in;             ///< the page in each frame, or `pages` or more if it has never held one
  u64* occupied;            ///< the frames of the present chunk that hold live pages
  u64* vacant;              ///< the free frames beyond it
  eviction_counts* counts;  ///< for each chunk

  /// Reserves a table for up to `chunks` runs. The scratch that it takes never decreases as `items` grows.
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

  /// The current address of the item that was at `position` in the sorted runs. Addresses count items through all the
  /// frames.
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

/// Initialises the page table. It is called once for each frame.
struct reset_frame {
  page_table table;

  WAVESORT_DEVICE void operator()(const group_span& /*array*/, u64 frame) const {
    table.page_in[frame] = frame;
    if (frame < table.pages) table.frame_of[frame] = frame;
    if (frame < table.runs) table.counts[frame] = {0, 0};
  }
};

/// Builds the lists of occupied and vacant frames for `chunk`. It is called once for each frame from the chunk's first
/// on. The order of the lists is arbitrary, and does not affect the result.
struct list_frame {
  page_table table;
  unsigned chunk;

  WAVESORT_DEVICE void operator()(const group_span& /*array*/, u64 offset) const {
    const u64 frame = table.first_page(chunk) + offset;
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
