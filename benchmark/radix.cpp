// Rows for the radix sort of one array, each with the automatic choice, LSD and MSB side by side.
#include <array>
#include <utility>

#include "harness/sorts.hpp"

namespace bench {
namespace {

constexpr std::size_t two_to(unsigned exponent) { return std::size_t{1} << exponent; }

constexpr std::array common_types{"u32", "u32_u32", "u64", "u64_u32"};

void add_sized_row(const char* table, const char* type, std::size_t n, distribution keys, bool headline = false) {
  add_sort_row(table, type, size_name(n), {.n = n, .keys = keys}, headline);
}

// The headline mean takes a sample of the sizes, so that they do not drown out the other kinds of input.
void add_powers_of_two() {
  for (const char* type : common_types) {
    const unsigned stride = type == common_types.front() ? 2 : 4;
    for (unsigned exponent = 10; exponent <= 28; ++exponent) {
      add_sized_row("radix", type, two_to(exponent), distribution::uniform, exponent % stride == 0);
    }
  }
}

void add_distributions() {
  constexpr std::array skewed{std::pair{"below_2p20", distribution::below_2p20},
                              std::pair{"and_of_four", distribution::and_of_four},
                              std::pair{"zipf", distribution::zipf}, std::pair{"sorted", distribution::sorted},
                              std::pair{"all_equal", distribution::all_equal}};
  for (const char* type : {"u32", "u64_u32"}) {
    for (const auto& [label, keys] : skewed) add_sort_row("radix", type, label, {.n = two_to(26), .keys = keys}, true);
  }
  add_sort_row("radix", "f32_u32", "normal", {.n = two_to(26), .keys = distribution::normal}, true);
  add_sort_row("radix", "u64_u32", "splats", {.n = two_to(24), .keys = distribution::splats, .end_bit = 45}, true);
}

// Several lie just past a power of two, where a last tile is almost empty and a threshold has just been crossed.
void add_odd_sizes() {
  constexpr std::array<std::size_t, 10> sizes{1'500,   5'000,     16'385,     81'921,     100'000,
                                              750'001, 4'194'305, 12'345'678, 50'000'000, 200'000'001};
  for (const char* type : common_types) {
    for (const std::size_t n : sizes) add_sized_row("odd", type, n, distribution::uniform);
  }
}

void add_other_types() {
  for (const char* type : {"u8", "u16", "f64", "u32_u64", "u64_u64"}) {
    const distribution keys = type[0] == 'f' ? distribution::normal : distribution::uniform;
    for (const unsigned exponent : {12U, 16U, 20U, 26U}) add_sized_row("types", type, two_to(exponent), keys);
  }
}

void add_skewed_sizes() {
  for (const unsigned exponent : {12U, 16U, 20U, 24U, 28U}) {
    add_sized_row("normal", "f32_u32", two_to(exponent), distribution::normal);
  }
  for (const unsigned exponent : {12U, 16U, 20U, 26U}) {
    add_sized_row("and_of_four", "u32_u32", two_to(exponent), distribution::and_of_four);
    add_sized_row("zipf", "u32_u32", two_to(exponent), distribution::zipf);
  }
}

void add_morton_codes() {
  for (const char* type : {"u32_u32", "u64_u32"}) {
    for (const unsigned exponent : {16U, 20U, 24U, 26U}) {
      add_sized_row("morton", type, two_to(exponent), distribution::morton);
    }
  }
}

const row_group radix_rows("radix", [] {
  add_powers_of_two();
  add_distributions();
  add_odd_sizes();
  add_other_types();
  add_skewed_sizes();
  add_morton_codes();
});

}  // namespace
}  // namespace bench
