// `Config`, the optional first template argument of the device functions. It forces an algorithm or a tile size.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <wavesort/version.hpp>

namespace wavesort::inline WAVESORT_RELEASE {

enum class radix_algorithm : std::uint8_t {
  automatic,        ///< whichever is fastest for the size, the key and the data
  lsd_onesweep,     ///< Onesweep: one pass per digit, in which each block waits briefly for earlier blocks
  lsd_multi_level,  ///< count, scan and scatter for each digit; no block ever waits for another
  msb,              ///< partitions by the leading digits, then sorts each bucket in shared memory
};

/// The size of a block and of its tile. With `threads` zero, the library uses its tuned shape.
struct tile_shape {
  unsigned threads = 0;  ///< a multiple of 64, up to 1,024
  unsigned items = 0;    ///< items per thread
  unsigned blocks = 1;   ///< how many blocks should share a multiprocessor
};

/// The default settings. To change one, derive from this struct and redeclare that member.
struct default_config {
  static constexpr radix_algorithm algorithm = radix_algorithm::automatic;
  /// The width of a digit, 1 to 8, for `lsd_multi_level`.
  static constexpr unsigned digit_bits = 8;
  /// The tile of a partition pass, a scan or a merge.
  static constexpr tile_shape tile{};
  /// The block that sorts a medium segment or a bucket in shared memory. Anything longer than its tile is split first.
  static constexpr tile_shape on_chip{};
  /// Segments of up to this many items, from 0 to 256, may be sorted by part of a warp.
  static constexpr unsigned small_segment = 256;
};

template <class Config>
concept config = std::derived_from<Config, default_config>;

namespace detail {

/// Used to recognise ROCm 5's `default_config`, which has no members, by its injected class name. A derived class
/// inherits that name.
template <class T>
struct base_names : T {};

template <class T>
concept named_default_config =
    std::is_empty_v<T> && !std::is_final_v<T> && requires { typename base_names<T>::default_config; };

/// `*&` requires static members, so a key type with fields of the same names does not match.
template <class T>
concept has_rocprim_tile = requires {
  *&T::block_size;
  *&T::items_per_thread;
};

/// Each of rocPRIM's configs, from ROCm 5 to 7, has one of these members. A key or a comparator has none of them.
template <class T>
concept has_rocprim_member = named_default_config<T> || has_rocprim_tile<T> ||
                             requires { typename T::block_sort_config; } || requires { typename T::onesweep_config; } ||
                             requires { typename T::sort_config; } || requires { T::long_radix_bits; };

template <class T>
concept has_own_settings = requires { T::algorithm; } || requires { T::digit_bits; } || requires { T::tile; } ||
                           requires { T::on_chip; } || requires { T::small_segment; };

template <class T>
concept rocprim_config = has_rocprim_member<T> && !has_own_settings<T>;

template <class Config>
struct chosen_config {
  static_assert(config<Config> || rocprim_config<Config>,
                "wavesort: the first template argument is a Config, which derives from wavesort::default_config, or "
                "one of rocPRIM's configs");
  using type = std::conditional_t<config<Config>, Config, default_config>;
};

/// The config used by the functions that have rocPRIM's names. A rocPRIM config tunes only rocPRIM's kernels, so every
/// such config maps to `default_config`, and adds no kernel instantiations.
template <class Config>
using own_config = typename chosen_config<Config>::type;

}  // namespace detail
}  // namespace wavesort::inline WAVESORT_RELEASE
