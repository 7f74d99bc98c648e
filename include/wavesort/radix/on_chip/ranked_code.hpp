// A key's code joined to its position. No two are equal, so any sort of them is a stable sort of the keys.
#pragma once

#include <wavesort/core/blob.hpp>
#include <wavesort/core/functional.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Up to 32 bits of code share one integer with the position.
template <class Code, class Position = u16, bool Joined = (sizeof(Code) <= 4)>
class ranked_code {
  using word = unsigned_of_size<sizeof(Code) + sizeof(Position)>;
  static constexpr unsigned shift = bits_in<word> / 2;

 public:
  ranked_code() = default;
  WAVESORT_DEVICE ranked_code(Code code, unsigned position) : word_(word{code} << shift | position) {}
  [[nodiscard]] WAVESORT_DEVICE Code code() const { return static_cast<Code>(word_ >> shift); }
  [[nodiscard]] WAVESORT_DEVICE unsigned position() const { return static_cast<Position>(word_); }
  WAVESORT_DEVICE bool operator<(const ranked_code& other) const { return word_ < other.word_; }

 private:
  word word_;
};

/// Wider codes are kept as 32-bit words, so that no padding wastes registers or shared memory.
template <class Code, class Position>
class ranked_code<Code, Position, false> {
  using words = blob<sizeof(Code), 4>;

 public:
  ranked_code() = default;
  WAVESORT_DEVICE ranked_code(Code code, unsigned position) : code_(copy_bits<words>(code)), position_(position) {}
  [[nodiscard]] WAVESORT_DEVICE Code code() const { return copy_bits<Code>(code_); }
  [[nodiscard]] WAVESORT_DEVICE unsigned position() const { return position_; }
  WAVESORT_DEVICE bool operator<(const ranked_code& other) const {
    const auto mine = copy_bits<Code>(code_);
    const auto theirs = copy_bits<Code>(other.code_);
    return position_ < other.position_ ? mine <= theirs : mine < theirs;
  }

 private:
  words code_;
  u32 position_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
