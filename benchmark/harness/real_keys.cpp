#include "harness/real_keys.hpp"

#include "harness/grid.hpp"
#include "harness/random.hpp"

namespace bench {
namespace {

constexpr word all_ones = ~word{0};

__device__ word hashed(word number) { return random_stream(number).bits(); }
__device__ double unit_of(word number) { return random_stream(number).unit(); }

/// Makes key `i` of `n`.
class key_maker {
 public:
  __device__ key_maker(word i, word n, bool wide) : i_(i), n_(n), wide_(wide), random_(i) {}

  __device__ word integer(real_kind kind) {
    using enum real_kind;
    const word epoch = by_width(1'700'000'000, 1'700'000'000'000'000'000);
    const word tick = by_width(13, 1'000'003);
    switch (kind) {
      case time_window:
        return epoch + below(by_width(30 * 86'400, 86'400'000'000'000));
      case time_ticks_x64:
        return by_width(0, epoch) + below(n_ / 64 + 1) * by_width(4001, 1'000'000'000);
      case time_jitter:
        return epoch + i_ * tick + below(1000 * tick);
      case sorted:
      case sorted_plus_tail:
      case sorted_but_last:
      case reversed:
        return epoch + place(kind) * tick;
      case sorted_runs:
        return epoch + place(kind) * 64 * tick + below(64 * tick);
      case prices:
        return cents();
      case zipf_ids:
        return zipf_rank(1 << 24);
      case signed_small:
        return signed_bell(1000);
      case signed_wide:
        return signed_bell(wide_ ? 1e12 : 1e7);
      case morton_sphere:
        return code_on_sphere();
      case morton_clusters:
        return code_in_cluster();
      case rmat:
        return graph_edge();
      case kmers_genome:
        return kmer(i_);
      case kmers_reads: {
        const word read = kmer(hashed(i_ / 120) % (n_ / 30 + 1) + i_ % 120);
        return below(10) == 0 ? read ^ word { 1 } << below(by_width(32, 62)) : read;
      }
      case tenant_seq:
        return hashed(below(1000)) << by_width(16, 32) | (i_ & by_width(0xffff, 0xffff'ffff));
      case flows: {
        const word network = hashed(zipf_rank(5000)) % (1 << 20);
        const word address = network << by_width(4, 12) | zipf_rank(wide_ ? 4096 : 16);
        return address << by_width(8, 16) | hashed(zipf_rank(50)) % by_width(1 << 8, 1 << 16);
      }
      case date_times: {
        const word day = (by_width(0, 2020 + below(5)) * 100 + 1 + below(12)) * 100 + 1 + below(28);
        const word second = ((day * 100 + 8 + below(10)) * 100 + below(60)) * 100 + below(60);
        return by_width(second, second * 1000 + below(1000));
      }
      case hashed_cells: {
        word hash = 0;
        for (const word prime : {73'856'093U, 19'349'663U, 83'492'791U})
          hash ^= static_cast<word>(1000 + 40 * random_.normal()) * prime;
        return hash;
      }
      case term_docs:
        return zipf_rank(60'000) << by_width(16, 32) | (i_ / 300 & by_width(0xffff, 0xffff'ffff));
      case names:
        return spelling_of(random_, 5 + below(4));
      case mesh_entries: {
        const auto node = [&](word corner) {
          return i_ / 64 + corner % 2 + corner / 2 % 2 * 101 + corner / 4 * 10'201;
        };
        return node(i_ / 8 % 8) << 32 | node(i_ % 8);
      }
      case words:
        return spelled_word() >> by_width(32, 0);
      case sentinel50:
      case sentinel10:
      case sentinel1:
        return is_missing(kind) ? all_ones : random_.bits();
      case ids_padded:
        return below(10) == 0 ? all_ones : below(50'000);
      case outliers:
        return is_outlier() ? random_.bits() : below(1 << 24);
      case file_sizes:
        return static_cast<word>(fmin(exp(9 + 3 * random_.normal()), wide_ ? 1e18 : 4e9));
      case user_day: {
        const word user = hashed(below(n_ / 100 + 1));
        return user << by_width(5, 32) | below(by_width(31, 365));
      }
      case tile_depth: {
        const auto tile = static_cast<word>(fmin(fabs(4080 + 1500 * random_.normal()), 8159.0));
        return tile << 32 | bits_of(static_cast<float>(0.2 + 50 * random_.unit() * random_.unit()));
      }
      default:
        return hashed(category(kind));
    }
  }

  __device__ double real(real_kind kind) {
    using enum real_kind;
    const double unit = random_.unit();
    const double bell = random_.normal();
    switch (kind) {
      case time_window:
        return 1.7e9 + 86'400 * unit;
      case time_jitter:
        return static_cast<double>(i_) / 1000 + unit;
      case sorted:
      case sorted_plus_tail:
      case reversed:
        return static_cast<double>(place(kind)) / 1000;
      case sorted_runs:
        return (static_cast<double>(place(kind)) + unit) / 1000;
      case prices:
        return static_cast<double>(cents()) / 100;
      case sentinel50:
        return is_missing(kind) ? -9999 : unit;
      case sentinel10:
      case sentinel1:
        return is_missing(kind) ? 0.5 : bell;
      case outliers:
        return is_outlier() ? 1e30 : bell;
      case normal:
        return bell;
      case exponential:
        return -log(unit);
      case lognormal:
        return exp(2 * bell);
      case relu:
        return fmax(bell, 0.0);
      case masked:
        return unit < 0.3 ? -HUGE_VAL : 3 * bell;
      case nan1:
        return unit < 0.01 ? __longlong_as_double(0x7ff8'0000'0000'0000) : bell;
      case whole_1e6:
        return floor(1e6 * unit);
      case from_bf16:
        return __uint_as_float((__float_as_uint(static_cast<float>(3 * bell)) + 0x8000) & 0xffff'0000);
      case from_f32:
        return static_cast<float>(bell);
      case sigmoid:
        return 1 / (1 + exp(-8 * bell));
      case temperatures:
        return rint(150 + 100 * bell) / 10;
      case sine:
        return sin(full_turn * static_cast<double>(i_) * 440 / 48'000);
      case distances: {
        const double along = bell + 5 * static_cast<double>(below(3));
        return along * along - 2 * log(unit);
      }
      case returns: {
        const double price = floor(2000 + 30'000 * unit);
        return (price + rint(3 * bell)) / price - 1;
      }
      case dequantised:
        return fmin(fmax(rint(40 * bell), -127.0), 127.0) * static_cast<float>(0.001 + 0.002 * unit_of(i_ / 128));
      case ranks:
        return (unit < 0.3 ? 0.15 : 0.15 + 0.1 * (pow(random_.unit(), -0.9) - 1)) / static_cast<double>(n_);
      case jittered_levels:
        return static_cast<double>(below(n_ / 100 + 1)) * 0.1 * (1 + floor(4 * unit) * 0x1p-52);
      default:
        return unit_of(category(kind));
    }
  }

 private:
  __device__ word by_width(word narrow, word wide) const { return wide_ ? wide : narrow; }
  __device__ word below(word bound) { return random_.bits() % bound; }
  __device__ word zipf_rank(double ranks) { return static_cast<word>(pow(ranks, random_.unit())); }
  __device__ bool is_outlier() const { return i_ % (n_ / 5 + 1) == 7; }

  __device__ bool is_missing(real_kind kind) {
    return below(kind == real_kind::sentinel50 ? 2 : kind == real_kind::sentinel10 ? 10 : 100) == 0;
  }

  /// For the kinds that are nearly in order, where the key stands in its sorted run.
  __device__ word place(real_kind kind) {
    if (kind == real_kind::sorted_plus_tail && i_ >= n_ - n_ / 100) return below(n_);
    if (kind == real_kind::sorted_but_last && i_ == n_ - 1) return n_ / 2;
    if (kind == real_kind::sorted_runs) return i_ % (n_ / 64 + 1);
    return kind == real_kind::reversed ? n_ - i_ : i_;
  }

  /// For the kinds that repeat, which of the distinct keys this is.
  __device__ word category(real_kind kind) {
    if (kind == real_kind::card2) return below(2);
    if (kind == real_kind::card100) return below(100);
    if (kind == real_kind::card1e4) return below(10'000);
    if (kind == real_kind::card1e6) return below(1'000'000);
    if (kind == real_kind::hot_keys) return below(10) == 0 ? below(n_ / 1000 + 1) : n_ + i_;
    if (kind == real_kind::zipf_hashed) return zipf_rank(1 << 24);
    return below(n_ / (kind == real_kind::each_x16 ? 16 : 64) + 1);
  }

  __device__ word cents() {
    const auto whole = static_cast<word>(exp(3 + 1.2 * random_.normal()));
    return 100 * whole + (below(4) == 0 ? 49 : 99);
  }

  __device__ word signed_bell(double deviation) {
    return static_cast<word>(static_cast<long long>(deviation * random_.normal())) ^ word { 1 } << by_width(31, 63);
  }

  __device__ word code_on_sphere() {
    const double height = random_.unit();
    const double radius = sqrt(height * (1 - height));
    const double angle = full_turn * random_.unit();
    return morton_code({0.5 + radius * cos(angle), 0.5 + radius * sin(angle), height}, wide_ ? 21 : 10);
  }

  __device__ word code_in_cluster() {
    random_stream cluster(~zipf_rank(1000));
    const double radius = 0.02 / (1 << cluster.bits() % 6);
    double position[3];
    for (double& coordinate : position) coordinate = cluster.unit() + radius * random_.normal();
    return morton_code(position, wide_ ? 21 : 10);
  }

  /// Graph500's recursion, with 16 edges a vertex: each level takes a quadrant, with odds of 57, 19, 19 and 5.
  __device__ word graph_edge() {
    random_stream levels(random_.bits());
    word row = 0;
    word column = 0;
    for (word edges = 16; edges < n_; edges *= 2) {
      const word draw = levels.bits() % 100;
      const word quadrant = draw < 57 ? 0 : draw < 76 ? 1 : draw < 95 ? 2 : 3;
      row = 2 * row + quadrant / 2;
      column = 2 * column + quadrant % 2;
    }
    return row << 32 | column;
  }

  /// Of stretches of 300 bases, 3% repeat a short motif, and 42% copy one of 20 families with 8% of the bases changed.
  /// Bases 0 and 3 are the commoner ones.
  static __device__ word base_at(word position) {
    random_stream stretch(~(position / 300));
    const word origin = stretch.bits() % 100;
    if (origin < 3) {
      const word motif = stretch.bits() % 12;
      return hashed(8 * motif + position % (1 + motif % 6)) % 4;
    }
    word own = hashed(position);
    if (origin < 45 && own % 100 >= 8)
      own = hashed(static_cast<word>(pow(20.0, stretch.unit())) << 40 | position % 300);
    const word strand = own >> 63;
    return (own >> 20) % 10 < 6 ? 3 * strand : 1 + strand;
  }

  __device__ word kmer(word position) const {
    word bases = 0;
    for (word k = 0; k < by_width(16, 31); ++k) bases = bases << 2 | base_at(position + k);
    return bases;
  }

  __device__ word spelled_word() {
    const word rank = zipf_rank(1e6);
    random_stream spelling(~rank);
    return spelling_of(spelling,
                       2 + static_cast<word>(log2(2.0 * static_cast<double>(rank))) / 4 + spelling.bits() % 4);
  }

  /// Up to eight letters, the first in the highest byte, each about as common as in English.
  static __device__ word spelling_of(random_stream& spelling, word length) {
    const char* const letters = "eeeeeeeettttttaaaaaoooooiiiinnnnsssshhhhrrrrdddllcuumwfgypbvkjxq";
    word text = 0;
    for (word at = 0; at < 8; ++at)
      text = text << 8 | (at < length ? static_cast<word>(letters[spelling.bits() % 64]) : 0);
    return text;
  }

  word i_;
  word n_;
  bool wide_;
  random_stream random_;
};

__global__ void make_real_keys(void* out, std::size_t n, key_format format, real_kind kind) {
  const bool wide = format.width == 8;
  for (std::size_t i = first_index(); i < n; i += grid_size()) {
    key_maker maker(i, n, wide);
    word key = 0;
    if (format.is_float) {
      const double real = maker.real(kind);
      key = wide ? bits_of(real) : bits_of(static_cast<float>(real));
    } else {
      key = maker.integer(kind);
    }
    if (wide) static_cast<word*>(out)[i] = key;
    if (!wide) static_cast<std::uint32_t*>(out)[i] = static_cast<std::uint32_t>(key);
  }
}

}  // namespace

buffer generate(arena& memory, std::size_t n, key_format format, real_kind kind) {
  const buffer keys = memory.take(n * format.width);
  launch_over(n, make_real_keys, keys.data(), n, format, kind);
  return keys;
}

}  // namespace bench
