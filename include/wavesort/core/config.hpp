// The optional first template argument of the device functions.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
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

namespace detail {

/// ROCm 5's `default_config` has no members. It is known by its own name, which a derived class inherits.
template <class T>
struct base_names : T {};

template <class T>
concept named_default_config =
    std::is_empty_v<T> && !std::is_final_v<T> && requires { typename base_names<T>::default_config; };

/// The members are static, as a key's fields of the same names are not.
template <class T>
concept has_peers_tile = requires {
  *&T::block_size;
  *&T::items_per_thread;
};

/// Each of rocPRIM's configs, from ROCm 5 to 7, has one of these marks. A key or a comparator has none.
template <class T>
concept has_peers_settings = named_default_config<T> || has_peers_tile<T> ||
                             requires { typename T::block_sort_config; } || requires { typename T::onesweep_config; } ||
                             requires { typename T::sort_config; } || requires { T::long_radix_bits; };

template <class T>
concept has_own_settings = requires { T::algorithm; } || requires { T::digit_bits; } || requires { T::tile; } ||
                           requires { T::on_chip; } || requires { T::small_segment; };

template <class T>
concept peer_config = has_peers_settings<T> && !has_own_settings<T>;

template <class Config>
struct chosen_config {
  static_assert(config<Config> || peer_config<Config>,
                "wavesort: the first template argument is a Config, which derives from wavesort::default_config, or "
                "one of rocPRIM's configs");
  using type = std::conditional_t<config<Config>, Config, default_config>;
};

/// For the functions that have rocPRIM's names. Its configs tune its own kernels, so all of them mean our default, and
/// share that one's kernels.
template <class Config>
using own_config = typename chosen_config<Config>::type;

}  // namespace detail
}  // namespace wavesort::inline WAVESORT_RELEASE
