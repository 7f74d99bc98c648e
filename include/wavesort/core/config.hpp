// The optional first template argument of the device functions.
#pragma once

#include <concepts>
#include <cstdint>
#include <wavesort/version.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

enum class radix_algorithm : std::uint8_t {
  automatic,        ///< whichever is fastest for the size, the key and the data
  lsd_onesweep,     ///< a pass a digit, in which each block waits briefly for those before it
  lsd_multi_level,  ///< count, scan and scatter for each digit; no block ever waits for another
  msb,              ///< passes on the leading digits, then each bucket on chip
};

/// The work of one block. Zero threads asks for the tuned shape.
struct tile_shape {
  unsigned threads = 0;  ///< a multiple of 64, up to 1,024
  unsigned items = 0;    ///< for each thread
  unsigned blocks = 1;   ///< how many blocks should share a multiprocessor
};

/// To change a setting, derive from this and declare the member again.
struct default_config {
  static constexpr radix_algorithm algorithm = radix_algorithm::automatic;
  /// The width of a digit, 1 to 8, for `lsd_multi_level`.
  static constexpr unsigned digit_bits = 8;
  /// The tile of a partition pass, a scan or a merge.
  static constexpr tile_shape tile{};
  /// The block that sorts a medium segment or a bucket on chip. What it cannot hold is large.
  static constexpr tile_shape on_chip{};
  /// The longest segment, 0 to 256, that is small and may go to part of a warp.
  static constexpr unsigned small_segment = 256;
};

template <class Config>
concept config = std::derived_from<Config, default_config>;

}  // namespace wavesort::inline WAVESORT_RELEASE
