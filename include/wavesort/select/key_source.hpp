// Loads the keys that a block selects from, in vectors of up to 16 bytes, and converts them to codes. In this file a
// *row* of a tile is one vector for each lane of a wave.
#pragma once

#include <bit>
#include <wavesort/core/codec.hpp>
#include <wavesort/launch/buffers.hpp>
#include <wavesort/tuning/select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A thread's share of a tile: `Rows` vectors of `Width` consecutive codes.
template <class Code, unsigned Rows, unsigned Width>
struct code_tile {
  static constexpr unsigned rows = Rows;
  static constexpr unsigned width = Width;
  static constexpr unsigned size = Rows * Width;
  static constexpr u32 vector_mask = (1U << Width) - 1;
  static constexpr u32 full_mask = (1U << size) - 1;

  Code codes[size];
  u32 firsts[Rows];  ///< the position of each vector's first code, modulo 2^32
  u32 valid;         ///< bit i is set if `codes[i]` comes from a key and is not padding

  [[nodiscard]] WAVESORT_DEVICE bool holds(unsigned i) const { return (valid >> i & 1) != 0; }
  [[nodiscard]] WAVESORT_DEVICE u32 position_of(unsigned i) const { return firsts[i / Width] + i % Width; }

  /// Extracts the bits of one row from a mask that has a bit for each code.
  static WAVESORT_DEVICE u32 of_row(u32 bits, unsigned row) { return bits >> row * Width & vector_mask; }

  /// Returns a mask of the valid codes in [`low`, `high`].
  [[nodiscard]] WAVESORT_DEVICE u32 between(Code low, Code high) const {
    u32 outside = 0;
    unrolled<size>([&](unsigned i) { outside = shift_in_carry(outside, codes[size - 1 - i] - low, ~(high - low)); });
    return valid & ~outside;
  }
  [[nodiscard]] WAVESORT_DEVICE u32 below(Code bound) const { return between(0, bound - 1) & (bound != 0 ? ~0U : 0); }

  /// Calls `body(is_valid)`, where `is_valid(i)` is like `holds(i)`, but costs nothing in a tile without padding.
  template <class Body>
  WAVESORT_DEVICE void with_validity(Body body) const {
    if (valid == full_mask) {
      body([](unsigned /*i*/) { return true; });
    } else {
      body([&](unsigned i) { return holds(i); });
    }
  }

  /// Finds the least valid code of each `size / Parts` consecutive ones. A part with no valid code gives all ones.
  template <unsigned Parts>
  WAVESORT_DEVICE void find_minima(Code (&least)[Parts]) const {
    unrolled<Parts>([&](unsigned part) { least[part] = ~Code{0}; });
    with_validity([&](auto is_valid) {
      unrolled<size>([&](unsigned i) {
        if (is_valid(i)) least[i / (size / Parts)] = lesser(least[i / (size / Parts)], codes[i]);
      });
    });
  }
};

template <class View>
concept pointer_view = std::is_pointer_v<decltype(View::items)>;

/// A range of consecutive keys, to be loaded by threads that hold up to `Items` codes each. A key's *index* is its
/// position plus `lead()`, which is chosen so that an aligned vector begins at every index that is a multiple of
/// `width`.
template <class View, class Order, class Index, unsigned Items>
class key_source {
  using key = typename Order::bits;
  static constexpr std::size_t widest =
      larger(std::bit_ceil(sizeof(key)), sizeof(typename Order::code) > 4 ? sizeof(typename Order::code) : 1);

 public:
  using index = Index;
  using code = std::conditional_t<(sizeof(typename Order::code) < 4), u32, typename Order::code>;
  static constexpr auto width =
      static_cast<unsigned>(larger(lesser(widest_access / widest, lesser(Items, 8)), std::size_t{1}));
  static constexpr auto width_bits = static_cast<unsigned>(std::countr_zero(width));
  using tile = code_tile<code, lesser(Items / width, select_loads), width>;

  /// There must be at least one key.
  WAVESORT_DEVICE key_source(const View& keys, const Order& order, Index length)
      : keys_(keys), order_(order), length_(length) {}

  [[nodiscard]] WAVESORT_DEVICE Index length() const { return length_; }
  [[nodiscard]] WAVESORT_DEVICE Index end() const { return length_ + lead(); }

  [[nodiscard]] WAVESORT_DEVICE code code_at(Index position) const { return order_(keys_.get(position)); }

  /// How many keys the first key lies past an address that is aligned for a vector.
  [[nodiscard]] WAVESORT_DEVICE unsigned lead() const {
    if constexpr (loads_vectors) {
      return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(keys_.items) % sizeof(vector) / sizeof(key));
    } else {
      return 0;
    }
  }

  /// Loads vectors that lie `stride` indices apart, starting at index `first`.
  [[nodiscard]] WAVESORT_DEVICE tile load(Index first, unsigned stride = wave_size * width) const {
    const auto index_of = [&](unsigned row) { return first + row * stride; };
    vector keys[tile::rows];
    u32 valid = tile::full_mask;
    if (first >= lead() && index_of(tile::rows - 1) + width <= end()) {
      unrolled<tile::rows>([&](unsigned row) { keys[row] = vector_at(first - lead(), row * stride); });
    } else {
      valid = load_guarded(index_of, keys);
    }
    return encode(index_of, keys, valid);
  }

  /// Loads a vector from each of the `indices`.
  [[nodiscard]] WAVESORT_DEVICE tile gather(const Index (&indices)[tile::rows]) const {
    const auto index_of = [&](unsigned row) { return indices[row]; };
    vector keys[tile::rows];
    const u32 valid = load_guarded(index_of, keys);
    return encode(index_of, keys, valid);
  }

 private:
  static constexpr bool loads_vectors = pointer_view<View> && alignof(key) == sizeof(key);

  // Narrow keys stay packed in 32-bit words until all the loads have been issued.
  static constexpr unsigned keys_per_word =
      loads_vectors && sizeof(key) < 4 && width * sizeof(key) >= 4 ? 4 / sizeof(key) : 1;
  using word = std::conditional_t<keys_per_word == 1, key, u32>;

  struct alignas(loads_vectors ? width * sizeof(key) : alignof(key)) vector {
    word words[width / keys_per_word];
  };

  static WAVESORT_DEVICE key key_in(const vector& keys, unsigned i) {
    if constexpr (keys_per_word == 1) {
      return keys.words[i];
    } else {
      return static_cast<key>(keys.words[i / keys_per_word] >> i % keys_per_word * bits_in<key>);
    }
  }

  template <class KeyAt>
  static WAVESORT_DEVICE vector vector_of(KeyAt key_at) {
    vector keys{};
    unrolled<width>([&](unsigned i) {
      if constexpr (keys_per_word == 1) {
        keys.words[i] = key_at(i);
      } else {
        keys.words[i / keys_per_word] |= u32{key_at(i)} << i % keys_per_word * bits_in<key>;
      }
    });
    return keys;
  }

  [[nodiscard]] WAVESORT_DEVICE vector vector_at(Index position, unsigned offset = 0) const {
    if constexpr (loads_vectors) {
      return *reinterpret_cast<const vector*>(keys_.items + position + offset);
    } else {
      return vector_of([&](unsigned i) { return keys_.get(position + offset + i); });
    }
  }

  template <class IndexOf>
  [[nodiscard]] WAVESORT_DEVICE tile encode(IndexOf index_of, const vector (&keys)[tile::rows], u32 valid) const {
    tile loaded{{}, {}, valid};
    unrolled<tile::rows>([&](unsigned row) { loaded.firsts[row] = static_cast<u32>(index_of(row)) - lead(); });
    unrolled<tile::size>([&](unsigned i) { loaded.codes[i] = order_(key_in(keys[i / width], i % width)); });
    return loaded;
  }

  /// Loads vectors that may lie partly or wholly outside the source, and returns the mask of the valid keys. It reads
  /// nothing outside the source.
  template <class IndexOf>
  WAVESORT_DEVICE u32 load_guarded(IndexOf index_of, vector (&keys)[tile::rows]) const {
    // Padding is converted to codes too, and some orders accept only real keys.
    key filler{};
    if constexpr (!Order::safe_on_any_bits) filler = keys_.get(0);
    const Index whole_starts = excess(length_, width - 1);
    u32 valid = 0;
    unrolled<tile::rows>([&](unsigned row) {
      keys[row] = vector_of([&](unsigned /*i*/) { return filler; });
      if (index_of(row) - lead() >= whole_starts) return;
      keys[row] = vector_at(index_of(row) - lead());
      valid += tile::vector_mask << row * width;
    });
    // Only the source's first and last vectors can be partial. They are loaded after the full vectors, so that their
    // branches do not separate the full loads.
    if (width > 1 && valid != tile::full_mask) {
      unrolled<tile::rows>([&](unsigned row) {
        if (tile::of_row(valid, row) == 0 && index_of(row) < end())
          valid |= load_partial(index_of(row) - lead(), keys[row]) << row * width;
      });
    }
    return valid;
  }

  /// Loads a partial vector and returns the mask of its valid keys. It shifts the keys in one at a time, which takes
  /// few registers. `position` has wrapped around if the vector begins before the source.
  WAVESORT_DEVICE u32 load_partial(Index position, vector& keys) const {
    u32 valid = 0;
    WAVESORT_NO_UNROLL
    for (unsigned i = 0; i < width; i = opaque(i + 1)) {
      key next = key_in(keys, 0);
      if (position + i < length_) {
        next = keys_.get(position + i);
        valid |= 1U << i;
      }
      keys = vector_of([&](unsigned j) { return j + 1 < width ? key_in(keys, (j + 1) % width) : next; });
    }
    return valid;
  }

  View keys_;
  Order order_;
  Index length_;
};

/// The index of this thread's first vector in the first tile. Each wave holds consecutive rows of a tile.
template <class Tile>
WAVESORT_DEVICE unsigned first_own_index() {
  const unsigned thread = opaque(threadIdx.x);
  return (thread / wave_size * wave_size * Tile::rows + thread % wave_size) * Tile::width;
}

/// Calls `body(start, tile)` for each tile of the source, until `body` returns false. `start` is the tile's first
/// index. Every thread of the block makes the same number of calls, so `body` may contain barriers.
template <class Source, class Body>
WAVESORT_DEVICE void for_tiles(const Source& source, Body body) {
  using tile = typename Source::tile;
  WAVESORT_NO_UNROLL
  for (typename Source::index start = 0; start < source.end(); start += blockDim.x * tile::size) {
    if (!body(start, source.load(start + first_own_index<tile>()))) return;
  }
}

/// The order in which a pass takes the tiles. A backward pass begins with the keys that a forward pass has left in the
/// cache.
enum class direction : u8 { forward, backward };

/// Calls `body(tile)` for each tile in which this thread has keys, until `body` returns false. The threads run
/// independently, so some waves load while others compute.
template <direction Direction = direction::forward, class Source, class Body>
WAVESORT_DEVICE void for_own_tiles(const Source& source, Body body) {
  using index = typename Source::index;
  const index tile_length = blockDim.x * Source::tile::size;
  const index stride = Direction == direction::forward ? tile_length : 0 - tile_length;
  index first = first_own_index<typename Source::tile>();
  if (Direction == direction::backward && first < source.end()) first += (source.end() - 1 - first) & stride;
  WAVESORT_NO_UNROLL
  for (; first < source.end(); first += stride) {
    if (!body(source.load(first))) return;
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
