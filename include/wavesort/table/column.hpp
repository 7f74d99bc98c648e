// One column of a table. Its type is a run-time value, so that all tables share the same kernels. A *word* is a 64-bit
// sort key made from the columns of a row; see table/row_order.hpp.
#pragma once

#include <wavesort/call/checks.hpp>
#include <wavesort/core/codec.hpp>
#include <wavesort/table/strings.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// `floats_of_one_zero` are the 8-bit floats that have no negative zero.
enum class column_kind : u8 { integers, floats, floats_of_one_zero, strings };

template <class T, class... Types>
concept points_to_one_of =
    std::is_pointer_v<T> && (std::same_as<std::remove_const_t<std::remove_pointer_t<T>>, Types> || ...);

/// The pointer types that are accepted for the bytes of strings. Any other pointer converts to `void*` too, but means a
/// column of numbers.
template <class T>
concept string_bytes =
    std::is_null_pointer_v<T> || points_to_one_of<T, void, std::byte, char, signed char, unsigned char, char8_t>;

/// Computes the code of each row's number. The code of a 128-bit number is read in two halves. A narrow number is
/// shifted to the top of 64 bits, so that one codec serves every width.
struct number_column {
  const void* items;
  unsigned item_bytes;
  column_kind kind;
  float_codec<u64> codec;  ///< integers use only `flip`. For `floats_of_one_zero`, `nan_code` is zero's code
  u64 low_flip;            ///< the `flip` of the low half of a 128-bit integer

  template <built_in_key Key>
  static number_column of(const Key* keys, radix_order order) {
    const auto key_codec = make_built_in_codec<Key>(order);
    const auto at_top = [](auto bits) { return static_cast<u64>(u128{bits} << (128 - bits_in<Key>) >> 64); };
    if constexpr (has_unsigned_zero<Key>) {
      return {keys, 1, column_kind::floats_of_one_zero, {key_codec.flip, 0, key_codec.code_of_zero}, 0};
    } else if constexpr (float_key<Key>) {
      return {keys,
              sizeof(Key),
              column_kind::floats,
              {at_top(key_codec.flip), at_top(key_codec.nan_threshold), at_top(key_codec.nan_code)},
              0};
    } else {
      return {
          keys, sizeof(Key), column_kind::integers, {at_top(key_codec.flip), 0, 0}, static_cast<u64>(key_codec.flip)};
    }
  }

  [[nodiscard]] WAVESORT_DEVICE u64 code(u64 row, bool low_half) const {
    if (item_bytes == 16) return at<u64>(2 * row + (low_half ? 0 : 1)) ^ (low_half ? low_flip : codec.flip);
    const u64 bits = item_bytes == 8   ? at<u64>(row)
                     : item_bytes == 4 ? at<u32>(row)
                     : item_bytes == 2 ? at<u16>(row)
                                       : at<u8>(row);
    if (kind == column_kind::floats_of_one_zero)
      return unsigned_zero_codec{static_cast<u8>(codec.flip), static_cast<u8>(codec.nan_code)}(static_cast<u8>(bits));
    const unsigned below = 64 - 8 * item_bytes;
    return (kind == column_kind::floats ? codec(bits << below) : bits << below ^ codec.flip) >> below;
  }

 private:
  template <class Bits>
  [[nodiscard]] WAVESORT_DEVICE u64 at(u64 i) const {
    return static_cast<const Bits*>(items)[i];
  }
};

/// The contents of the public `column` class.
struct column_data {
  number_column numbers;  ///< a string column uses only `kind`, and `items` for its bytes
  integer_array offsets;
  unsigned code_bits;
  validity valid;
  radix_order order;
  bool nulls_first;

  [[nodiscard]] WAVESORT_HOST_DEVICE bool has_strings() const { return numbers.kind == column_kind::strings; }
  [[nodiscard]] WAVESORT_HOST_DEVICE string_column strings(const array_extent& rows) const {
    return {static_cast<const u8*>(numbers.items), offsets, valid, rows};
  }

  /// How many bits the column adds to the words: a null flag if it has a bitmap, and the code if it holds numbers.
  [[nodiscard]] WAVESORT_HOST_DEVICE unsigned packed_bits() const {
    return (valid.bits != nullptr ? 1 : 0) + code_bits;
  }

  /// Up to 64 leading bits of a number, or an extreme value for a null. A row whose result is greater comes later.
  [[nodiscard]] WAVESORT_DEVICE u64 leading_bits(u64 row) const {
    const u64 number = code_bits != 0 ? numbers.code(row, false) : 0;
    if (!valid.has(row)) return nulls_first ? 0 : ~u64{0};
    return number;
  }

  /// Compares two rows by their null flags and their numbers, and makes `sign` negative if `a` comes first. Returns
  /// whether neither is null. If so, and the column holds strings, the caller must still compare those.
  WAVESORT_DEVICE bool compare_up_to_strings(u64 a, u64 b, int& sign) const {
    const bool has_a = valid.has(a);
    const bool has_b = valid.has(b);
    sign = 0;
    WAVESORT_NO_UNROLL
    for (unsigned done = 0; done < code_bits && sign == 0; done += 64) {
      const u64 left = numbers.code(a, done != 0);
      const u64 right = numbers.code(b, done != 0);
      sign = left < right ? -1 : left > right ? 1 : 0;
    }
    if (!has_a || !has_b) sign = has_a == has_b ? 0 : has_b == nulls_first ? -1 : 1;
    return has_a && has_b;
  }

  /// Applies the column's direction to the result of an ascending comparison of two strings.
  [[nodiscard]] WAVESORT_DEVICE int directed(int sign) const { return order.descending ? -sign : sign; }

  /// The memory that `n` rows occupy. It leaves out the bytes of strings, whose extent only the device knows.
  [[nodiscard]] memory_uses uses(u64 n, const char* name, const char* valid_name) const {
    const auto use = [](const char* named, const void* address, u64 bytes, std::size_t alignment) {
      return memory_use{named, reinterpret_cast<std::uintptr_t>(address), {bytes}, ~u64{0}, alignment};
    };
    const std::size_t item_size = has_strings() ? offsets.element_bytes() : numbers.item_bytes;
    const u64 bitmap_bytes = valid.bits == nullptr ? 0 : ceil_div<u64>(valid.offset % 8 + n, 8);
    return {has_strings() ? use(name, offsets.data(), (n + 1) * item_size, item_size)
                          : use(name, numbers.items, n * item_size, lesser(item_size, 8)),
            use(valid_name, bitmap_bytes == 0 ? nullptr : valid.bits + valid.offset / 8, bitmap_bytes, 1)};
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
