// Keys of every type as plain bits: their reference order, and inputs that are hard to sort. Nothing here uses the
// library's codecs.
#pragma once

#include <array>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>
#include <wavesort/core/key_order.hpp>

#include "support/device.hpp"
#include "support/random.hpp"

namespace wavesort::test {

/// A user's key: by `column`, then by `row`. `label` takes no part in the order, but must arrive.
struct grid_cell {
  std::int16_t row;
  u16 label;
  u16 column;
};

enum class key_kind : u8 { boolean, unsigned_integer, signed_integer, floating, cell };

struct key_type {
  key_kind kind;
  unsigned bytes;
  unsigned alignment;
  unsigned bits;               ///< of the ordered encoding
  unsigned fraction_bits = 0;  ///< of a floating-point type
};

template <class Key>
constexpr key_type key_type_of() {
  key_type type{key_kind::unsigned_integer, sizeof(Key), alignof(Key), 8 * sizeof(Key)};
  if constexpr (std::is_same_v<Key, bool>) {
    type.kind = key_kind::boolean;
  } else if constexpr (std::is_same_v<Key, grid_cell>) {
    type.kind = key_kind::cell;
    type.bits = 32;
  } else if constexpr (std::is_floating_point_v<Key> || std::is_same_v<Key, half> || std::is_same_v<Key, bfloat16>) {
    type.kind = key_kind::floating;
    type.fraction_bits = sizeof(Key) == 8 ? 52 : sizeof(Key) == 4 ? 23 : std::is_same_v<Key, half> ? 10 : 7;
  } else if constexpr (std::is_signed_v<Key> || std::is_same_v<Key, i128>) {
    type.kind = key_kind::signed_integer;
  }
  return type;
}

/// Each key's bytes, from the low end of a 128-bit word.
using key_vector = std::vector<u128>;

/// The ordered encoding, to which a bit range applies.
u128 code_of(const key_type& type, u128 key);
bool is_nan(const key_type& type, u128 key);

/// The positions of `keys` as `std::stable_sort` arranges them.
std::vector<std::size_t> stable_order(const key_type& type, std::span<const u128> keys, radix_order order = {});

enum class distribution : u8 {
  uniform,
  all_equal,
  two_values,
  one_outlier,    ///< all equal but one
  few_values,     ///< 37, spread over the whole key
  shared_prefix,  ///< only the lowest 11 bits vary
  shared_middle,  ///< only the highest and the lowest 4 bits vary
  heavy_buckets,  ///< at every digit, most keys that have agreed so far agree again
  sparse_bits,    ///< a bit is set one time in eight
  sorted,
  reversed,
  morton_clusters,  ///< of points in a few clusters, with duplicates
  padding,          ///< mostly the least and the greatest code, which a sort may pad with
  edges,            ///< extremes and what lies round zero; for floats also infinities, denormals and NaNs of both signs
  measured,         ///< 32-bit floats in a bell round zero, one in 64 being an edge; other types get `uniform`

  // Keys as programs have them, as numbers of the key's own type.
  timestamps,     ///< a narrow window far from zero
  prices,         ///< of very different sizes, ending in 49 or 99 cents
  padded_ids,     ///< small numbers, and one in ten the greatest key
  sentinels,      ///< spread out, but half or a tenth of them are one key
  kmers,          ///< overlapping windows of a text of four letters, much of which repeats
  user_days,      ///< clusters of about 100 that differ only in their lowest bits
  zipf,           ///< hashed, the k-th commonest in proportion to 1 / k
  relu,           ///< half of them zero, and the rest in half a bell
  masked_logits,  ///< a bell round zero, and three in ten the least number
  sorted_tail,    ///< sorted but for up to the last hundredth
  sorted_runs,    ///< 2 to 64 of them
};

inline constexpr std::array all_distributions{
    distribution::uniform,     distribution::all_equal,     distribution::two_values,    distribution::one_outlier,
    distribution::few_values,  distribution::shared_prefix, distribution::shared_middle, distribution::heavy_buckets,
    distribution::sparse_bits, distribution::sorted,        distribution::reversed,      distribution::morton_clusters,
    distribution::padding,     distribution::edges,         distribution::measured,      distribution::timestamps,
    distribution::prices,      distribution::padded_ids,    distribution::sentinels,     distribution::kmers,
    distribution::user_days,   distribution::zipf,          distribution::relu,          distribution::masked_logits,
    distribution::sorted_tail, distribution::sorted_runs};

const char* name_of(distribution kind);

key_vector make_keys(const key_type& type, distribution kind, std::size_t n, random_source& random);

/// Shuffled 64-bit keys that take the sort of one block past its first counting pass.
enum class crowding : u8 {
  close_pairs,     ///< spread out, but in twos that differ only in their lowest bits, so that their fractions tie
  tight_clusters,  ///< of such twos; a second binning parts the clusters, and leaves the ties
  repeats,         ///< of three keys, whose leading bits tell them apart
  dense_clusters,  ///< that vary only in bits below any fraction, which leaves them to the digit sort
};

inline constexpr std::array all_crowdings{crowding::close_pairs, crowding::tight_clusters, crowding::repeats,
                                          crowding::dense_clusters};

const char* name_of(crowding kind);

key_vector make_crowded_keys(crowding kind, std::size_t n, random_source& random);

/// The keys as an array of their type holds them.
byte_vector pack_keys(const key_type& type, std::span<const u128> keys);

/// `n` values of `bytes` bytes. Each begins with as much of its position as fits, and the rest depends on that.
byte_vector make_values(std::size_t bytes, std::size_t n);

/// `Key` may not be `bool`, whose vector is no array.
template <class Key>
std::vector<Key> typed_keys(std::span<const u128> keys) {
  std::vector<Key> typed(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) std::memcpy(static_cast<void*>(&typed[i]), &keys[i], sizeof(Key));
  return typed;
}

template <class Key>
std::vector<Key> make_keys(distribution kind, std::size_t n, random_source& random) {
  return typed_keys<Key>(make_keys(key_type_of<Key>(), kind, n, random));
}

}  // namespace wavesort::test

template <>
struct wavesort::key_traits<wavesort::test::grid_cell> {
  __host__ __device__ static std::uint32_t encode(const test::grid_cell& key) {
    return std::uint32_t{key.column} << 16 | (static_cast<std::uint16_t>(key.row) ^ 0x8000U);
  }
};
