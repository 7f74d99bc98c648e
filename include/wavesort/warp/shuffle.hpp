// Shuffles for types of any size, and a wave-wide maximum for integers of any width. Both work one word at a time.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

/// The number of lanes in a wave (a warp, in NVIDIA's terms): 64 or 32. Use it only in device code, because one binary
/// may hold code for both sizes.
inline constexpr unsigned wave_size = detail::wave_size;

namespace detail {

template <unsigned Lanes>
inline constexpr bool is_logical_warp = is_power_of_two(Lanes) && Lanes <= wave_size;

template <class T, class Move>
WAVESORT_DEVICE T map_words(const T& item, Move move) {
  if constexpr (std::is_empty_v<T>) {
    return item;
  } else if constexpr (std::same_as<T, u128>) {
    // Moved as two halves, because nvcc would reassemble four words through memory.
    const u64 high = map_words(static_cast<u64>(item >> 64), move);
    return u128{high} << 64 | map_words(static_cast<u64>(item), move);
  } else {
    auto moved = copy_bits<words_of<T>>(item);
    WAVESORT_UNROLL
    for (u32& word : moved.words) word = move(word);
    return copy_bits<T>(moved);
  }
}

template <unsigned Width, class T>
WAVESORT_DEVICE T shuffle_item(const T& item, unsigned lane) {
  return map_words(item, [=](u32 word) { return shuffle<Width>(word, lane); });
}

template <unsigned Width, class T>
WAVESORT_DEVICE T shuffle_item_xor(const T& item, unsigned mask) {
  return map_words(item, [=](u32 word) { return shuffle_xor<Width>(word, mask); });
}

template <unsigned Width, class T>
WAVESORT_DEVICE T shuffle_item_up(const T& item, unsigned delta) {
  return map_words(item, [=](u32 word) { return shuffle_up<Width>(word, delta); });
}

/// This wave's index in a one-dimensional block. The whole wave must call it. `wave_max` tells the compiler that the
/// result is uniform, which would otherwise treat every branch on it as divergent.
WAVESORT_DEVICE unsigned wave_index() { return wave_max(opaque(threadIdx.x) / wave_size); }

/// The maximum of an unsigned integer over the whole wave, in every lane.
template <class Unsigned>
WAVESORT_DEVICE Unsigned wave_greatest(Unsigned value) {
  if constexpr (sizeof(Unsigned) <= 4) {
    return static_cast<Unsigned>(wave_max(u32{value}));
  } else {
    using half_word = unsigned_of_size<sizeof(Unsigned) / 2>;
    const auto mine = static_cast<half_word>(value >> bits_in<half_word>);
    const half_word high = wave_greatest(mine);
    const half_word low = wave_greatest(mine == high ? static_cast<half_word>(value) : half_word{0});
    return Unsigned{high} << bits_in<half_word> | low;
  }
}

}  // namespace detail
}  // namespace wavesort::inline WAVESORT_RELEASE
