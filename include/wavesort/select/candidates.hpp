// Finds and lists the *candidates* of a selection: few enough keys to rank on chip, among which are all that it needs.
// They are listed in no particular order, so that threads need not wait for each other. Positions break the ties later.
// The source must have at most 2^31 keys. select/radix_select.hpp defines "head" and "window".
#pragma once

#include <wavesort/select/radix_select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A tile whose codes are the positions of the given tile's codes that equal `tie`.
template <class Tile, class Code>
WAVESORT_DEVICE Tile positions_of_ties(const Tile& tile, Code tie) {
  Tile ties = tile;
  ties.valid = tile.between(tie, tie);
  unrolled<Tile::size>([&](unsigned i) { ties.codes[i] = tile.position_of(i); });
  return ties;
}

/// Passes the codes below `code`, and the codes equal to it whose positions are at most `last_tie`.
template <class Code>
struct head_bound {
  static constexpr u32 every_tie = ~u32{0};

  Code code;
  u32 last_tie = every_tie;

  template <class Tile>
  WAVESORT_DEVICE u32 operator()(const Tile& tile) const {
    if (last_tie == every_tie) return tile.between(0, code);
    return tile.below(code) | positions_of_ties(tile, code).between(0, last_tie);
  }
};

/// Presents a source unchanged or, with `by_position`, as the positions of its codes that equal `tie`.
template <class Source>
struct codes_or_ties {
  using index = typename Source::index;
  using tile = typename Source::tile;

  const Source& source;
  bool by_position = false;
  typename Source::code tie = 0;

  [[nodiscard]] WAVESORT_DEVICE index length() const { return source.length(); }
  [[nodiscard]] WAVESORT_DEVICE index end() const { return source.end(); }

  [[nodiscard]] WAVESORT_DEVICE tile load(index first) const {
    tile loaded = source.load(first);
    if (by_position) loaded = positions_of_ties(loaded, tie);
    return loaded;
  }
};

/// Returns a bound that the head passes, along with at most `slack` other keys. The radix select runs on the codes,
/// whose window it narrows in place. If too many of them tie, it then runs on the positions of the ties, which are
/// below `positions`. The whole block must call this.
template <class Block, class Source>
WAVESORT_DEVICE head_bound<typename Block::code> bound_head(Block& block, const Source& source, u32 positions,
                                                            typename Block::window& codes, u32 slack) {
  codes_or_ties<Source> view{source};
  auto within = codes;
  WAVESORT_NO_UNROLL
  while (within.inside - within.wanted > slack) {
    if (within.low == within.high) {
      if (view.by_position) break;
      view.by_position = true;
      view.tie = within.low;
      within = {0, positions - 1, within.wanted, within.inside};
    }
    within = block.choose(within, block.template count<unit_measure>(view, within, ~u32{0}));
    if (!view.by_position) codes = within;
  }
  if (!view.by_position) return {within.high};
  return {view.tie, static_cast<u32>(within.high)};
}

/// Lists `entry_of(code, position)` for each key in the mask that `filter(tile)` returns, and returns their number.
/// `size` is a counter in shared memory, which must be zero. If the result exceeds `capacity`, the list is incomplete.
/// The whole block must call this, and it ends with a barrier.
template <class Source, class Filter, class Entry, class EntryOf>
WAVESORT_DEVICE u32 list_keys(const Source& source, Filter filter, Entry* list, u32& size, u32 capacity,
                              EntryOf entry_of) {
  using tile_type = typename Source::tile;
  for_own_tiles<direction::backward>(source, [&](const tile_type& tile) {
    const u32 passing = filter(tile);
    if (passing == 0) return true;
    const u32 first = atomicAdd(&size, count_ones(passing));
    if (first + count_ones(passing) > capacity) return false;
    Entry* next = list + first;
    unrolled<tile_type::rows>([&](unsigned row) {
      if (tile_type::of_row(passing, row) == 0) return;
      unrolled<tile_type::width>([&](unsigned column) {
        const unsigned i = row * tile_type::width + column;
        if ((passing >> i & 1) != 0) *next++ = entry_of(tile.codes[i], tile.position_of(i));
      });
    });
    return true;
  });
  __syncthreads();
  return size;
}

/// `list_keys` into the block's list of candidates.
template <class Block, class Source, class Filter>
WAVESORT_DEVICE u32 list_candidates(const Block& block, const Source& source, Filter filter, u32& size) {
  return list_keys(source, filter, block.list(), size, Block::list_capacity(),
                   [](typename Block::code code, u32 position) { return typename Block::candidate(code, position); });
}

/// Lists all the keys of a source that fits the block's list, and returns their number. It ends with a barrier.
template <class Block, class Source>
WAVESORT_DEVICE u32 list_all(const Block& block, const Source& keys) {
  constexpr unsigned batch = Block::listed_per_thread;
  const auto length = static_cast<u32>(keys.length());
  const auto position_of = [](unsigned i) { return i * blockDim.x + threadIdx.x; };
  typename Block::code codes[batch];
  unrolled<batch>([&](unsigned i) { codes[i] = keys.code_at(lesser(position_of(i), length - 1)); });
  unrolled<batch>([&](unsigned i) { block.list()[position_of(i)] = {codes[i], position_of(i)}; });
  __syncthreads();
  return length;
}

/// The codes of a list of candidates, as a source.
template <class Code>
struct listed_codes {
  using index = u32;
  using code = Code;
  using tile = code_tile<Code, 1, 1>;

  const ranked_code<Code, u32>* list;
  u32 size;

  [[nodiscard]] WAVESORT_DEVICE u32 length() const { return size; }
  [[nodiscard]] WAVESORT_DEVICE u32 end() const { return size; }
  [[nodiscard]] WAVESORT_DEVICE tile load(u32 first) const {
    return {{list[first].code()}, {list[first].position()}, 1};
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
