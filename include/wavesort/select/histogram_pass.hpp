// One thread's part in a histogram of radix select (see radix_select.hpp), which covers the codes in a window.
#pragma once

#include <wavesort/select/block_totals.hpp>
#include <wavesort/tuning/select.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The histogram is followed by a spare bin for each lane, which takes the codes that lie past the last bin. A branch
/// around each atomic would cost more.
inline constexpr unsigned spare_bins = max_wave_size;

/// If the window covers fewer bins than the histogram has, codes outside the window may be added to the window's last
/// bin or to later ones. That only makes the count of the window's last bin an upper bound.
template <class Code>
class histogram_pass {
 public:
  /// `carries` holds the high words of the bins, if `add_with_carries` is used.
  WAVESORT_DEVICE histogram_pass(code_span<Code> window, unsigned shift, u32* bins, u32* carries)
      : low_(window.low), range_(window.high - window.low), shift_(shift), bins_(bins), carries_(carries) {}

  /// The span of the codes in the window that this thread has added.
  [[nodiscard]] WAVESORT_DEVICE code_span<Code> seen() const { return {low_ + seen_.low, low_ + seen_.high}; }

  template <class Tile>
  WAVESORT_DEVICE void add(const Tile& tile) {
    tile.with_validity([&](auto is_valid) {
      if (is_empty(note_span(tile, is_valid))) return;
      unrolled<Tile::size>(
          [&](unsigned i) { atomicAdd(bins_ + (is_valid(i) ? bin_of(tile.codes[i]) : spare_bin()), 1U); });
    });
  }

  /// Adds each code's units to 64-bit bins, by 32-bit atomics.
  template <class Measure, class Tile>
  WAVESORT_DEVICE void add_with_carries(const Tile& tile) {
    code_span<Code> distances{};
    tile.with_validity([&](auto is_valid) { distances = note_span(tile, is_valid); });
    if (is_empty(distances)) return;
    // Zeros and nearly equal keys would all contend for one word.
    if (!Measure::is_weighted || tile.valid != Tile::full_mask || Measure::units(low_ + distances.high) == 0 ||
        distances.low >> shift_ == distances.high >> shift_) {
      add_runs<Measure>(tile);
      return;
    }
    unrolled<Tile::rows>([&](unsigned row) {
      const auto code_at = [&](unsigned column) { return tile.codes[row * Tile::width + column]; };
      u32 carries = 0;
      unrolled<Tile::width>([&](unsigned column) {
        const u32 units = Measure::units(code_at(column));
        carries = shift_in_carry(carries, atomicAdd(bins_ + bin_of(code_at(column)), units), units);
      });
      if (carries == 0) return;
      unrolled<Tile::width>([&](unsigned column) {
        if ((carries >> (Tile::width - 1 - column) & 1) != 0) atomicAdd(carries_ + bin_of(code_at(column)), 1U);
      });
    });
  }

 private:
  static WAVESORT_DEVICE bool is_empty(code_span<Code> span) { return span.low > span.high; }

  static WAVESORT_DEVICE u32 spare_bin() { return blockDim.x * select_bins_per_thread + threadIdx.x % wave_size; }
  [[nodiscard]] WAVESORT_DEVICE u32 bin_of(Code code) const {
    return static_cast<u32>(lesser((code - low_) >> shift_, spare_bin()));
  }

  /// Adds each run of codes that share a bin by one atomic, and skips the codes that have no units.
  template <class Measure, class Tile>
  WAVESORT_DEVICE void add_runs(const Tile& tile) const {
    u32 open_bin = 0;
    u32 sum = 0;
    const auto close = [&] {
      if (sum != 0 && atomicAdd(bins_ + open_bin, sum) > ~sum) atomicAdd(carries_ + open_bin, 1U);
      sum = 0;
    };
    unrolled<Tile::size>([&](unsigned i) {
      // Without `opaque`, the bins and units of all the codes are computed first, and spill.
      const Code each = map_words(tile.codes[i], [](u32 word) { return opaque(word); });
      if ((opaque(tile.valid) >> i & 1) == 0 || each - low_ > range_) return;
      if (bin_of(each) != open_bin) close();
      open_bin = bin_of(each);
      sum += Measure::units(each);
    });
    close();
  }

  /// Returns the span of the tile's codes in the window, as distances from its first code, and adds that to `seen_`.
  template <class Tile, class IsValid>
  WAVESORT_DEVICE code_span<Code> note_span(const Tile& tile, IsValid is_valid) {
    Code nearest = ~Code{0};
    unrolled<Tile::size>([&](unsigned i) {
      if (is_valid(i)) nearest = lesser(nearest, tile.codes[i] - low_);
    });
    if (tile.valid == 0 || nearest > range_) return {1, 0};
    // Subtracting the window's length wraps its codes around to the top, above all the others.
    Code farthest = 0;
    unrolled<Tile::size>([&](unsigned i) {
      if (is_valid(i)) farthest = larger(farthest, tile.codes[i] - low_ + ~range_);
    });
    farthest -= ~range_;
    seen_ = {lesser(seen_.low, nearest), larger(seen_.high, farthest)};
    return {nearest, farthest};
  }

  Code low_;
  Code range_;
  unsigned shift_;
  u32* bins_;
  u32* carries_;
  code_span<Code> seen_{range_, 0};
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
