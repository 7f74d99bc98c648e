// Loads the keys that a block selects from, in vectors of up to 16 bytes, and converts them to codes. In this file a
// *row* of a tile is one vector for each lane of a wave.
#pragma once

#include <bit>
#include <wavesort/core/codec.hpp>
#include <wavesort/launch/buffers.hpp>
#include <wavesort/tuning/select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A thread's share of a tile: up to `Rows` vectors of `Width` consecutive codes.
template <class Code, unsigned Rows, unsigned Width>
struct code_tile {
  static constexpr unsigned max_rows = Rows;
  static constexpr unsigned width = Width;
  static constexpr u32 vector_mask = (1U << Width) - 1;

  Code codes[Rows * Width];
  u32 valid;      ///< bit i is set if `codes[i]` comes from a key and is not padding
  unsigned rows;  ///< the number of rows in use, which is the same for the whole block

  [[nodiscard]] WAVESORT_DEVICE bool holds(unsigned i) const { return (valid >> i & 1) != 0; }

  /// Extracts the bits of one row from a mask that has a bit for each code.
  static WAVESORT_DEVICE u32 of_row(u32 bits, unsigned row) { return bits >> row * Width & vector_mask; }

  template <class Body>
  WAVESORT_DEVICE void for_vectors(Body body) const {
    for_rows<Rows, 1>(rows, body);
  }

  template <class Body>
  WAVESORT_DEVICE void for_codes(Body body) const {
    for_rows<Rows * Width, Width>(rows * Width, body);
  }

  /// Returns a mask of the valid codes that satisfy the predicate.
  template <class Predicate>
  [[nodiscard]] WAVESORT_DEVICE u32 where(Predicate passes) const {
    u32 bits = 0;
    for_codes([&](unsigned i) { bits |= passes(codes[i]) ? 1U << i : 0; });
    return bits & valid;
  }

  /// Finds the least valid code of each vector. A vector with no valid code gives all ones.
  WAVESORT_DEVICE void find_minima(Code (&least)[Rows]) const {
    const auto find = [&](auto code_at) {
      unrolled<Rows>([&](unsigned row) {
        least[row] = code_at(row * Width);
        unrolled<Width>([&](unsigned i) { least[row] = lesser(least[row], code_at(row * Width + i)); });
      });
    };
    if (valid == low_bits<u32>(Rows * Width)) {
      find([&](unsigned i) { return codes[i]; });
    } else {
      find([&](unsigned i) { return holds(i) ? codes[i] : ~Code{0}; });
    }
  }
};

/// The location of a vector in a `key_source`, in a form that needs only 32-bit arithmetic for bounds checks.
template <class Index>
struct vector_location {
  Index index;
  u32 remaining;  ///< the distance from `index` to the end of the source, saturated to 32 bits
  bool is_first;  ///< whether the index is zero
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

  [[nodiscard]] WAVESORT_DEVICE vector_location<Index> locate(Index at) const {
    return {at, static_cast<u32>(lesser(excess(end(), at), ~u32{0})), at == 0};
  }

  /// Prefetches the tile at index `start`. Only sources with 64-bit indices, which are the input's groups, are long
  /// enough to benefit.
  WAVESORT_DEVICE void expect_tile([[maybe_unused]] Index start) const {
    if constexpr (loads_vectors && sizeof(Index) > sizeof(u32)) {
      const unsigned offset = opaque(threadIdx.x) * ceil_div<unsigned>(128, sizeof(key));
      if (offset < blockDim.x * tile::max_rows * width && start + offset < length_) keys_.prefetch_at(start + offset);
    }
  }

  /// Loads this thread's vector of each of `rows` consecutive rows, starting at index `first`.
  [[nodiscard]] WAVESORT_DEVICE tile load(unsigned rows, Index first) const {
    const vector_location<Index> top = locate(first);
    return gather(rows, [&](unsigned row) {
      const unsigned offset = row * wave_size * width;
      return vector_location<Index>{first + offset, excess(top.remaining, offset), row == 0 && top.is_first};
    });
  }

  /// Loads the vector at `location_at(row)` for each row. It never reads outside the source.
  template <class LocationAt>
  [[nodiscard]] WAVESORT_DEVICE tile gather(unsigned rows, LocationAt location_at) const {
    vector keys[tile::max_rows]{};
    if constexpr (!Order::safe_on_any_bits) {
      // Padding is converted to codes too, and this order accepts only real keys.
      const key filler = keys_.get(0);
      const vector fillers = vector_of([&](unsigned /*i*/) { return filler; });
      unrolled<tile::max_rows>([&](unsigned row) { keys[row] = fillers; });
    }
    tile loaded{{}, 0, rows};
    u32 partial = 0;
    loaded.for_vectors([&](unsigned row) {
      const vector_location<Index> at = location_at(row);
      if (at.remaining >= width && !(at.is_first && lead() != 0)) {
        keys[row] = vector_at(at.index - lead());
        loaded.valid |= tile::vector_mask << row * width;
      } else if (at.remaining != 0) {
        partial |= 1U << row;
      }
    });
    // Only the source's first and last vectors can be partial. They are loaded after the full vectors, so that their
    // branches do not separate the full loads.
    if (partial != 0) {
      unrolled<tile::max_rows>([&](unsigned row) {
        if ((partial >> row & 1) != 0) loaded.valid |= load_partial(location_at(row), keys[row]) << row * width;
      });
    }
    loaded.for_codes([&](unsigned i) { loaded.codes[i] = order_(key_in(keys[i / width], i % width)); });
    return loaded;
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

  [[nodiscard]] WAVESORT_DEVICE vector vector_at(Index position) const {
    if constexpr (loads_vectors) {
      return *reinterpret_cast<const vector*>(keys_.items + position);
    } else {
      return vector_of([&](unsigned i) { return keys_.get(position + i); });
    }
  }

  /// Loads a partial vector and returns the mask of its valid keys. It shifts the keys in one at a time, which takes
  /// few registers.
  WAVESORT_DEVICE u32 load_partial(const vector_location<Index>& at, vector& keys) const {
    u32 valid = 0;
    WAVESORT_NO_UNROLL
    for (unsigned i = 0; i < width; i = opaque(i + 1)) {
      key next = key_in(keys, 0);
      if (at.index + i - lead() < length_) {
        next = keys_.get(at.index + i - lead());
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

/// The identity order, for keys that are already codes.
template <class Code>
struct code_order {
  using bits = Code;
  using code = Code;
  static constexpr bool safe_on_any_bits = true;

  WAVESORT_DEVICE Code operator()(Code key) const { return key; }
};

/// Makes a source for an array in shared or device memory.
template <unsigned Items, class Order>
WAVESORT_DEVICE auto array_source(typename Order::bits* keys, const Order& order, u32 length) {
  using view = typename pointer_buffers<typename Order::bits, 1>::view;
  return key_source<view, Order, u32, Items>(view{keys}, order, length);
}

/// Calls `body(first, tile)` for each tile of the source, until `body` returns false. `first` is the index of the
/// thread's first vector. Each wave holds consecutive rows of the tile. The whole block must call this.
template <class Source, class Body>
WAVESORT_DEVICE void for_tiles(const Source& source, Body body) {
  using tile = typename Source::tile;
  const unsigned row_bits = bit_length(blockDim.x * tile::width) - 1;
  WAVESORT_NO_UNROLL
  for (typename Source::index start = 0; start < source.end(); start += tile::max_rows << row_bits) {
    const auto rows = static_cast<unsigned>(lesser((source.end() - start - 1) >> row_bits, tile::max_rows - 1)) + 1;
    source.expect_tile(start + (tile::max_rows << row_bits));
    const unsigned thread = opaque(threadIdx.x);
    const auto first = start + (thread / wave_size * wave_size * rows + thread % wave_size) * tile::width;
    if (!body(first, source.load(rows, first))) return;
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
