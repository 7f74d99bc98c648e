// The three arrays, or *sides*, that a sort moves items between: the input, the output, and a spare array in scratch.
// Kernels decide how many passes to make, so the side is a run-time value. An item is moved as one or more *pieces* of
// up to 16 bytes (core/blob.hpp).
#pragma once

#include <utility>
#include <wavesort/core/blob.hpp>
#include <wavesort/core/ranges.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

enum class side : u32 { input, output, spare };

/// Swaps the output and the spare array, as a double buffer does.
WAVESORT_HOST_DEVICE side other(side one) { return one == side::output ? side::spare : side::output; }

/// Which array shares memory with the input. A pass reads and writes at the same time, so the first pass must not write
/// to that array.
enum class aliasing : u8 {
  none,
  output,     ///< the keys and any values are already in the output
  in_output,  ///< the input may overlap the output, and if it is an iterator, in any order
  spare,
};

/// Items [begin, begin + length) of one side. On the input side this is always a whole group, so generated values count
/// from its beginning.
struct item_range {
  u64 begin;
  u64 length;
  side where;
  u32 unused = 0;  ///< in place of padding, which a copy through device memory would read uninitialised
};

template <class T, class Piece>
inline constexpr unsigned pieces_in = sizeof(T) / sizeof(Piece);  // NOLINT(bugprone-sizeof-expression): may be one

/// The three sides as pointers, with `Pieces` pieces to an item. A null `input` means that each item is its own
/// position in its range, as in an argsort.
template <class Piece, unsigned Pieces>
struct pointer_buffers {
  using piece = Piece;
  static constexpr unsigned pieces = Pieces;

  const Piece* input;
  Piece* output;
  Piece* spare;

  struct view {
    Piece* items;

    template <class Index>
    WAVESORT_DEVICE Piece get(Index i, unsigned part = 0) const {
      return items[static_cast<i64>(i) * Pieces + part];
    }
    template <class Index>
    WAVESORT_DEVICE void set(Index i, const Piece& bits, unsigned part = 0) const {
      items[static_cast<i64>(i) * Pieces + part] = bits;
    }
    /// A hint that item `i` will soon be read.
    WAVESORT_DEVICE void prefetch_at(u64 i) const { prefetch(items + i * Pieces); }
  };

  [[nodiscard]] WAVESORT_HOST_DEVICE bool generates(side from) const { return from == side::input && input == nullptr; }

  /// Moves the start of the input and of the output forward by `in` and `out` items.
  WAVESORT_DEVICE void skip(u64 in, u64 out) {
    if (input != nullptr) input += in * Pieces;
    output += static_cast<i64>(out) * Pieces;
  }

  /// For a sort in place in the spare array, with the output as its working space.
  void work_in_spare() {
    if (input != nullptr) input = spare;
    std::swap(output, spare);
  }

  /// The items from `first` on. Nothing writes through a view of the input. The address is opaque so that the compiler
  /// adds `first` once, and not again for each item.
  [[nodiscard]] WAVESORT_DEVICE view at(side which, u64 first) const {
    // Selecting among the members directly would select among their addresses, and on AMD that moves all the kernel's
    // arguments from registers to private memory.
    auto* const in = const_cast<Piece*>(input);
    Piece* const out = output;
    Piece* const extra = spare;
    Piece* const items = which == side::input ? in : which == side::output ? out : extra;
    return {opaque_address(items + first * Pieces)};
  }
};

/// The same, where the input or the output is an iterator over `T`.
template <class T, class Piece, class Input, class Output>
struct iterator_buffers {
  using piece = Piece;
  static constexpr unsigned pieces = pieces_in<T, Piece>;

  Input input;
  Output output;
  Piece* spare;
  u64 input_start = 0;
  u64 output_start = 0;
  bool in_spare = false;

  struct view {
    mutable iterator_buffers buffers;
    side which;
    u64 first;

    template <class Index>
    WAVESORT_DEVICE Piece get(Index i, unsigned part = 0) const {
      const auto at = static_cast<std::ptrdiff_t>(first + static_cast<u64>(i));
      if (which == side::spare) return buffers.spare[at * pieces + part];
      return which == side::input ? read(buffers.input, at, part) : read(buffers.output, at, part);
    }

    template <class Index>
    WAVESORT_DEVICE void set(Index i, const Piece& bits, unsigned part = 0) const {
      const auto at = static_cast<std::ptrdiff_t>(first + static_cast<u64>(i));
      if (which == side::spare) {
        buffers.spare[at * pieces + part] = bits;
      } else if constexpr (pieces == 1) {
        buffers.output[at] = copy_bits<T>(bits);
      } else if constexpr (refers_to_items<Output>) {
        reinterpret_cast<Piece*>(&buffers.output[at])[part] = bits;
      } else {
        auto whole = copy_bits<all_pieces>(static_cast<T>(buffers.output[at]));
        whole.part[part] = bits;
        buffers.output[at] = copy_bits<T>(whole);
      }
    }

    WAVESORT_DEVICE void prefetch_at(u64 /*i*/) const {}
  };

  [[nodiscard]] WAVESORT_HOST_DEVICE bool generates([[maybe_unused]] side from) const {
    if constexpr (std::is_pointer_v<Input>) {
      return from == side::input && input == nullptr;
    } else {
      return false;
    }
  }

  WAVESORT_DEVICE void skip(u64 in, u64 out) {
    input_start += in;
    output_start += out;
  }

  void work_in_spare() { in_spare = true; }

  [[nodiscard]] WAVESORT_DEVICE view at(side which, u64 first) const {
    if (in_spare) which = which == side::spare ? side::output : side::spare;
    return {*this, which, first + (which == side::input ? input_start : which == side::output ? output_start : 0)};
  }

  struct all_pieces {
    Piece part[pieces];
  };

  template <class Range>
  static constexpr bool refers_to_items = std::is_lvalue_reference_v<reference_of<Range>>;

  template <class Range>
  static WAVESORT_DEVICE Piece read(Range& range, std::ptrdiff_t at, [[maybe_unused]] unsigned part) {
    if constexpr (pieces == 1) {
      return copy_bits<Piece>(static_cast<T>(range[at]));
    } else if constexpr (refers_to_items<Range>) {
      return reinterpret_cast<const Piece*>(&range[at])[part];
    } else {
      return copy_bits<all_pieces>(static_cast<T>(range[at])).part[part];
    }
  }
};

/// Buffers with an iterator, whose input may be the output in another order without the host knowing.
template <class Buffers>
concept has_iterators = requires(Buffers buffers) { buffers.input_start; };

/// The values of a sort that has none.
struct no_buffers {
  using piece = no_value;
  static constexpr unsigned pieces = 0;
  no_value* spare = nullptr;
};

template <class Piece, class Input, class Output>
auto make_buffers(Input input, Output output, element_of<Output>* spare) {
  using item = element_of<Output>;
  if constexpr (std::is_pointer_v<Input> && std::is_pointer_v<Output>) {
    return pointer_buffers<Piece, pieces_in<item, Piece>>{
        reinterpret_cast<const Piece*>(input), reinterpret_cast<Piece*>(output), reinterpret_cast<Piece*>(spare)};
  } else {
    return iterator_buffers<item, Piece, Input, Output>{input, output, reinterpret_cast<Piece*>(spare)};
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
