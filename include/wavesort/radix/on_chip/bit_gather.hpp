// Packs the bits in which codes vary, as x86's PEXT instruction would. Text, decimal digits and composite keys leave
// gaps between those bits, and a radix sort of the packed bits needs fewer passes.
#pragma once

#include <wavesort/radix/on_chip/staged_range.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Gathers the lowest bits of a mask into one word, keeping their order. It copies a few *fields* of consecutive bits,
/// and a field ends only at a gap of at least three bits, so the word may also hold some bits that the mask lacks.
template <class Code>
class bit_gather {
 public:
  Code rest;           ///< the bits of the mask that are not gathered
  unsigned width = 0;  ///< of the word

  /// `max_width` is less than 30.
  WAVESORT_DEVICE bit_gather(Code mask, unsigned max_width) : rest(mask) {
    unrolled<gathered_fields>([&](unsigned i) {
      if (rest == 0 || width == max_width) return;
      const unsigned lowest = lowest_bit(rest);
      const auto bits = static_cast<u32>(rest >> lowest);
      const unsigned taken = count_trailing_zeros(~(bits | bits >> 1 | bits >> 2) | 1U << (max_width - width));
      shifts_[i] = lowest - width;
      masks_[i] = ((1U << taken) - 1) << width;
      rest &= ~(Code{masks_[i]} << shifts_[i]);
      width += taken;
      fields_ = i + 1;
    });
  }

  /// `words` start as zero.
  template <unsigned Count>
  WAVESORT_DEVICE void pack(const Code (&codes)[Count], u32 (&words)[Count]) const {
    for_batches<gathered_fields, 1>(fields_, [&](unsigned field) {
      unrolled<Count>([&](unsigned i) { words[i] |= static_cast<u32>(codes[i] >> shifts_[field]) & masks_[field]; });
    });
  }

 private:
  unsigned fields_ = 0;
  unsigned shifts_[gathered_fields]{};
  u32 masks_[gathered_fields]{};
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
