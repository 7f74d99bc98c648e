#include "support/keys.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace wavesort::test {
namespace {

constexpr u128 ones(unsigned count) { return count == 0 ? 0 : ~u128{0} >> (128 - count); }

/// The code of zero, in a type with a sign.
constexpr u128 middle_of(const key_type& type) { return u128{1} << (type.bits - 1); }

constexpr u128 infinity_of(const key_type& type) { return ones(type.bits - 1) - ones(type.fraction_bits); }

/// The inverse of `code_of`. The one float code that no key has gives -0.
u128 key_with_code(const key_type& type, u128 code, random_source& random) {
  const u128 middle = middle_of(type);
  switch (type.kind) {
    case key_kind::signed_integer:
      return (code + middle) & ones(type.bits);
    case key_kind::floating:
      return code >= middle ? code - middle : middle + (middle - 1 - code);
    case key_kind::cell:
      return (code + 0x8000) % 0x10000 | u128{random.below(0x10000)} << 16 | code / 0x10000 << 32;
    default:
      return code;
  }
}

key_vector edge_codes(const key_type& type) {
  const u128 middle = middle_of(type);
  key_vector magnitudes{0, 1, 2, middle - 2, middle - 1};
  if (type.kind == key_kind::floating) {
    const u128 infinity = infinity_of(type);
    const u128 least_normal = u128{1} << type.fraction_bits;
    magnitudes.insert(magnitudes.end(), {0, least_normal - 1, least_normal, infinity - 1, infinity, infinity + 1,
                                         infinity + least_normal / 2});
  }
  key_vector codes;
  for (const u128 magnitude : magnitudes) codes.insert(codes.end(), {middle + magnitude, middle - 1 - magnitude});
  return codes;
}

/// Interleaves three coordinates, each within 64 of the centre's.
u128 morton_code_near(u128 centre, unsigned width, random_source& random) {
  u128 code = 0;
  const u64 spread = u64{2} << random.below(6);
  for (unsigned axis = 0; axis < 3; ++axis) {
    const u64 coordinate = static_cast<u64>(centre >> (42 * axis)) + random.below(spread);
    for (unsigned bit = 0; 3 * bit + axis < width; ++bit) code |= u128{coordinate >> bit & 1} << (3 * bit + axis);
  }
  return code;
}

u32 float_in_a_bell(random_source& random) {
  i64 sum = 0;
  for (int i = 0; i < 4; ++i) sum += static_cast<std::int32_t>(random());
  return std::bit_cast<u32>(static_cast<float>(sum) * 0x1p-28F);
}

/// The code of the key nearest to `value`. An integer key counts hundredths, and wraps.
u128 code_of_number(const key_type& type, double value) {
  if (type.kind != key_kind::floating) {
    const u128 zero = type.kind == key_kind::signed_integer ? middle_of(type) : 0;
    return zero + static_cast<u128>(std::llround(value * 100));
  }
  const auto single = static_cast<float>(value);
  if (type.bytes == 8) return code_of(type, std::bit_cast<u64>(value));
  if (type.bytes == 4) return code_of(type, std::bit_cast<u32>(single));
  return code_of(
      type, type.fraction_bits == 10 ? detail::copy_bits<u16>(half(single)) : detail::copy_bits<u16>(bfloat16(single)));
}

/// Makes the codes of the kinds from `timestamps` on, one after another.
class real_codes {
 public:
  real_codes(const key_type& type, std::size_t n, random_source& random)
      : type_(type), n_(n), random_(random), salt_(random()) {}

  u128 at(distribution kind, std::size_t i) {
    const double bell = std::bit_cast<float>(float_in_a_bell(random_)) / 4;
    switch (kind) {
      case distribution::timestamps:
        return code_of_number(type_, type_.bytes == 2 ? 1000 + bell * 10 : 1.7e7 + bell * 1e3);
      case distribution::prices:
        return code_of_number(type_, static_cast<double>(random_.length_up_to(2000)) + (bell > 1 ? 0.49 : 0.99));
      case distribution::padded_ids:
        return random_.one_in(10) ? ~u128{0} : code_of_number(type_, static_cast<double>(random_.below(50'000)) / 100);
      case distribution::sentinels:
        return random_.one_in(salt_ % 2 == 0 ? 2 : 10) ? hashed(0) : random_.wide();
      case distribution::kmers:
        return text_ = text_ << 2 | letter_at(i);
      case distribution::user_days:
        return hashed(random_.below(n_ / 100 + 1)) << std::min(type_.bits / 2, 32U) | random_.below(type_.bits);
      case distribution::zipf:
        return hashed(random_.length_up_to(1 << 20));
      case distribution::relu:
        return code_of_number(type_, std::max(bell, 0.0));
      case distribution::masked_logits:
        if (random_.below(10) >= 3) return code_of_number(type_, 3 * bell);
        return type_.kind == key_kind::floating ? middle_of(type_) - 1 - infinity_of(type_) : 0;
      default:
        return random_.wide();
    }
  }

 private:
  [[nodiscard]] u128 hashed(u64 number) const {
    return u128{scramble(salt_ + number)} << 64 | scramble(salt_ ^ ~number);
  }

  /// Half the stretches of 100 letters are copies of one of three, with a few letters changed.
  u64 letter_at(std::size_t i) {
    const u64 family = scramble(salt_ + i / 100) % 6;
    return (family < 3 && !random_.one_in(32) ? scramble(salt_ + 100 * family + i % 100) : random_()) % 4;
  }

  key_type type_;
  std::size_t n_;
  random_source& random_;
  u64 salt_;
  u128 text_ = 0;
};

/// Sorts what the kind has in order.
void arrange(key_vector& codes, distribution kind, random_source& random) {
  const std::size_t n = codes.size();
  const auto at = [&](std::size_t i) { return codes.begin() + static_cast<std::ptrdiff_t>(i); };
  if (kind == distribution::sorted) std::sort(codes.begin(), codes.end());
  if (kind == distribution::reversed) std::sort(codes.rbegin(), codes.rend());
  if (kind == distribution::sorted_tail && n != 0) std::sort(at(0), at(n - 1 - random.length_up_to(n / 100)));
  if (kind == distribution::sorted_runs) {
    const u64 runs = 2 + random.length_up_to(62);
    for (u64 run = 0; run < runs; ++run) std::sort(at(n * run / runs), at(n * (run + 1) / runs));
  }
}

/// Codes of `width` bits.
key_vector make_codes(const key_type& type, unsigned width, distribution kind, std::size_t n, random_source& random) {
  key_vector pool(37);
  for (u128& code : pool) code = random.wide();
  const key_vector edges = edge_codes(type);
  const u64 outlier = random.below(std::max<u64>(n, 1));
  const u128 both_ends = ~ones(width - std::min(width, 4U)) | 15;

  const auto code_at = [&](std::size_t i) -> u128 {
    const u128 noise = random.wide();
    switch (kind) {
      case distribution::all_equal:
        return pool[0];
      case distribution::two_values:
        return pool[random.below(2)];
      case distribution::one_outlier:
        return i == outlier ? ~pool[0] : pool[0];
      case distribution::few_values:
        return random.pick(pool);
      case distribution::shared_prefix:
        return pool[0] ^ (noise & ones(11));
      case distribution::shared_middle:
        return pool[0] ^ (noise & both_ends);
      case distribution::heavy_buckets:
        return pool[0] ^ (noise & ones(random.one_in(2) ? 3 : static_cast<unsigned>(random.below(width + 1))));
      case distribution::sparse_bits: {
        const u128 second = random.wide();
        return noise & second & random.wide();
      }
      case distribution::morton_clusters:
        return morton_code_near(pool[random.below(5)], width, random);
      case distribution::padding:
        return random.one_in(5) ? noise : random.one_in(2) ? 0 : ones(width);
      case distribution::edges:
        return random.pick(edges);
      case distribution::measured:
        if (type.kind != key_kind::floating || type.bytes != sizeof(float)) return noise;
        return random.one_in(64) ? random.pick(edges) : code_of(type, float_in_a_bell(random));
      default:
        return noise;
    }
  };
  key_vector codes(n);
  if (kind >= distribution::timestamps) {
    real_codes source(type, n, random);
    for (std::size_t i = 0; i < n; ++i) codes[i] = source.at(kind, i);
  } else {
    for (std::size_t i = 0; i < n; ++i) codes[i] = code_at(i);
  }
  for (u128& code : codes) code &= ones(width);
  arrange(codes, kind, random);
  return codes;
}

}  // namespace

u128 code_of(const key_type& type, u128 key) {
  const u128 middle = middle_of(type);
  switch (type.kind) {
    case key_kind::signed_integer:
      return (key + middle) & ones(type.bits);
    case key_kind::floating: {
      const u128 magnitude = key & (middle - 1);
      return key >= middle && magnitude != 0 ? middle - 1 - magnitude : middle + magnitude;
    }
    case key_kind::cell: {
      grid_cell cell{};
      std::memcpy(&cell, &key, sizeof(cell));
      return u128{cell.column} * 0x10000 + static_cast<unsigned>(cell.row + 0x8000);
    }
    default:
      return key;
  }
}

bool is_nan(const key_type& type, u128 key) {
  return type.kind == key_kind::floating && (key & ones(type.bits - 1)) > infinity_of(type);
}

std::vector<std::size_t> stable_order(const key_type& type, std::span<const u128> keys, radix_order order) {
  const u128 in_range = ones(std::min(order.end_bit, type.bits)) - ones(order.begin_bit);
  key_vector ranks(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    ranks[i] = code_of(type, keys[i]) & in_range;
    if (order.nans != nan_order::by_bits && is_nan(type, keys[i])) {
      const bool greatest = order.nans == nan_order::greatest || (order.nans == nan_order::last) != order.descending;
      ranks[i] = greatest ? in_range : 0;
    }
  }
  std::vector<std::size_t> positions(keys.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::stable_sort(positions.begin(), positions.end(), [&](std::size_t a, std::size_t b) {
    return order.descending ? ranks[b] < ranks[a] : ranks[a] < ranks[b];
  });
  return positions;
}

const char* name_of(distribution kind) {
  constexpr std::array<const char*, all_distributions.size()> names{
      "uniform",       "all_equal",     "two_values",  "one_outlier", "few_values", "shared_prefix",
      "shared_middle", "heavy_buckets", "sparse_bits", "sorted",      "reversed",   "morton_clusters",
      "padding",       "edges",         "measured",    "timestamps",  "prices",     "padded_ids",
      "sentinels",     "kmers",         "user_days",   "zipf",        "relu",       "masked_logits",
      "sorted_tail",   "sorted_runs"};
  return names.at(static_cast<std::size_t>(kind));
}

key_vector make_keys(const key_type& type, distribution kind, std::size_t n, random_source& random) {
  key_vector keys = make_codes(type, type.kind == key_kind::boolean ? 1 : type.bits, kind, n, random);
  for (u128& key : keys) key = key_with_code(type, key, random);
  return keys;
}

const char* name_of(crowding kind) {
  constexpr std::array<const char*, all_crowdings.size()> names{"close_pairs", "tight_clusters", "repeats",
                                                                "dense_clusters"};
  return names.at(static_cast<std::size_t>(kind));
}

key_vector make_crowded_keys(crowding kind, std::size_t n, random_source& random) {
  const std::array<u64, 3> centres{random() >> 3, random() | u64{7} << 61, random()};
  const auto first_of_two = [&] {
    return kind == crowding::close_pairs ? random() : random.pick(centres) ^ random.below(u64{1} << 34);
  };
  key_vector keys(n);
  for (std::size_t i = 0; i < n; ++i) {
    if (kind == crowding::repeats || kind == crowding::dense_clusters) {
      keys[i] = centres[i % 3] ^ (kind == crowding::repeats ? 0 : random.below(64));
    } else {
      keys[i] = i % 2 == 0 ? first_of_two() : keys[i - 1] ^ random.below(4);
    }
  }
  random.shuffle(keys);
  return keys;
}

byte_vector pack_keys(const key_type& type, std::span<const u128> keys) {
  byte_vector packed(keys.size() * type.bytes);
  for (std::size_t i = 0; i < keys.size(); ++i) std::memcpy(&packed[i * type.bytes], &keys[i], type.bytes);
  return packed;
}

byte_vector make_values(std::size_t bytes, std::size_t n) {
  byte_vector values(n * bytes);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t at = 0; at < bytes; at += sizeof(u32)) {
      const auto word = static_cast<u32>(at == 0 ? i : scramble(i * bytes + at));
      std::memcpy(&values[i * bytes + at], &word, std::min(sizeof(word), bytes - at));
    }
  }
  return values;
}

}  // namespace wavesort::test
