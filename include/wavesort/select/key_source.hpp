// The keys that a block selects from, read as codes in vectors of up to 16 bytes.
#pragma once

#include <bit>
#include <wavesort/core/codec.hpp>
#include <wavesort/engine/buffers.hpp>
#include <wavesort/tuning/select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A thread's share of a tile: up to `Rows` vectors of `Width` consecutive codes.
template <class Code, unsigned Rows, unsigned Width>
struct code_tile {
  static constexpr unsigned most_rows = Rows;
  static constexpr unsigned width = Width;
  static constexpr u32 vector_mask = (1U << Width) - 1;

  Code codes[Rows * Width];
  u32 valid;      ///< a bit for each code that is of a key
  unsigned rows;  ///< the same in the whole block

  [[nodiscard]] WAVESORT_DEVICE bool holds(unsigned i) const { return (valid >> i & 1) != 0; }

  template <class Body>
  WAVESORT_DEVICE void for_vectors(Body body) const {
    for_rows<Rows, 1>(rows, body);
  }

  template <class Body>
  WAVESORT_DEVICE void for_codes(Body body) const {
    for_rows<Rows * Width, Width>(rows * Width, body);
  }

  /// A bit for each valid code that `passes`.
  template <class Predicate>
  [[nodiscard]] WAVESORT_DEVICE u32 where(Predicate passes) const {
    u32 bits = 0;
    for_codes([&](unsigned i) { bits |= passes(codes[i]) ? 1U << i : 0; });
    return bits & valid;
  }

  /// The least valid code of a vector, or all ones if it has none.
  [[nodiscard]] WAVESORT_DEVICE Code least_of(unsigned row) const {
    Code least = ~Code{0};
    if ((valid >> row * Width & vector_mask) == vector_mask) {
      unrolled<Width>([&](unsigned i) { least = lesser(least, codes[row * Width + i]); });
    } else {
      unrolled<Width>([&](unsigned i) {
        if (holds(row * Width + i)) least = lesser(least, codes[row * Width + i]);
      });
    }
    return least;
  }
};

template <class View>
concept pointer_view = std::is_pointer_v<decltype(View::items)>;

/// Consecutive keys, for threads that hold up to `Items` codes each. A key's *index* is its position plus `lead()`, so
/// that an aligned vector begins at every multiple of `width`.
template <class View, class Order, class Index, unsigned Items>
class key_source {
  using key = typename Order::bits;
  static constexpr std::size_t widest = larger(std::bit_ceil(sizeof(key)), sizeof(typename Order::code));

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

  [[nodiscard]] WAVESORT_DEVICE unsigned lead() const {
    if constexpr (loads_vectors) {
      return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(keys_.items) % sizeof(vector) / sizeof(key));
    } else {
      return 0;
    }
  }

  /// Loads the vectors that begin at `index_of(row)`. Nothing outside the keys is read.
  template <class IndexOf>
  [[nodiscard]] WAVESORT_DEVICE tile load(unsigned rows, IndexOf index_of) const {
    vector keys[tile::most_rows]{};
    if constexpr (!Order::takes_any_bits) {
      const key filler = keys_.get(0);
      unrolled<tile::most_rows * width>([&](unsigned i) { keys[i / width].items[i % width] = filler; });
    }
    tile loaded{{}, 0, rows};
    u32 partial = 0;
    loaded.for_vectors([&](unsigned row) {
      const Index at = index_of(row);
      if (at - lead() < excess<Index>(length_, width - 1)) {
        keys[row] = vector_at(at - lead());
        loaded.valid |= tile::vector_mask << row * width;
      } else if (at < end()) {
        partial |= 1U << row;
      }
    });
    // Only the first and the last vector can be partial. They come after the others, so that no branch stands between
    // those loads.
    WAVESORT_NO_UNROLL
    for (; partial != 0; partial &= partial - 1) {
      const unsigned row = count_trailing_zeros(partial);
      const Index first = index_of(row) - lead();
      vector edge;
      unrolled<width>([&](unsigned i) {
        const bool is_key = first + i < length_;
        edge.items[i] = keys_.get(is_key ? first + i : 0);
        if (is_key) loaded.valid |= 1U << (row * width + i);
      });
      // Opaque, or the compiler makes this an index, and puts the keys in memory.
      unrolled<tile::most_rows>([&](unsigned each) {
        if (each == opaque(row)) keys[each] = edge;
      });
    }
    loaded.for_codes([&](unsigned i) { loaded.codes[i] = order_(keys[i / width].items[i % width]); });
    return loaded;
  }

 private:
  static constexpr bool loads_vectors = pointer_view<View> && alignof(key) == sizeof(key);

  struct alignas(loads_vectors ? width * sizeof(key) : alignof(key)) vector {
    key items[width];
  };

  [[nodiscard]] WAVESORT_DEVICE vector vector_at(Index position) const {
    if constexpr (loads_vectors) {
      return *reinterpret_cast<const vector*>(keys_.items + position);
    } else {
      vector keys;
      unrolled<width>([&](unsigned i) { keys.items[i] = keys_.get(position + i); });
      return keys;
    }
  }

  View keys_;
  Order order_;
  Index length_;
};

/// The order of keys that are codes already.
template <class Code>
struct code_order {
  using bits = Code;
  using code = Code;
  static constexpr bool takes_any_bits = true;

  WAVESORT_DEVICE Code operator()(Code key) const { return key; }
};

/// An array in shared or device memory.
template <unsigned Items, class Order>
WAVESORT_DEVICE auto array_source(typename Order::bits* keys, const Order& order, u32 length) {
  using view = typename pointer_buffers<typename Order::bits, 1>::view;
  return key_source<view, Order, u32, Items>(view{keys}, order, length);
}

/// Calls `body(first, tile)` for each tile of the source, until it returns false. `first` is the index of the thread's
/// first vector. A wave holds consecutive rows, each of one vector for each lane. The whole block calls this.
template <class Source, class Body>
WAVESORT_DEVICE void for_tiles(const Source& source, Body body) {
  using tile = typename Source::tile;
  const unsigned row_bits = bit_length(blockDim.x * tile::width) - 1;
  WAVESORT_NO_UNROLL
  for (typename Source::index start = 0; start < source.end(); start += tile::most_rows << row_bits) {
    const auto rows = static_cast<unsigned>(lesser((source.end() - start - 1) >> row_bits, tile::most_rows - 1)) + 1;
    const unsigned thread = opaque(threadIdx.x);
    const auto first = start + (thread / wave_size * wave_size * rows + thread % wave_size) * tile::width;
    if (!body(first, source.load(rows, [&](unsigned row) { return first + row * wave_size * tile::width; }))) return;
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
