// Rows for keys as programs have them: in one array, in segments, and with wide values.
#include <cmath>
#include <initializer_list>

#include "harness/sorts.hpp"

namespace bench {
namespace {

// There are some 900 rows, so each gets a twelfth of the usual time.
constexpr double brief_milliseconds = 5;

void add_real_row(const char* table, const char* type, real_kind kind, const std::string& label, std::size_t n,
                  const std::function<buffer(arena&)>& offsets = nullptr) {
  add_sort_row(table, type, std::string(name_of(kind)) + '/' + label,
               {.n = n, .keys = kind, .offsets = offsets, .budget_milliseconds = brief_milliseconds});
}

void add_sizes(const char* table, const char* type, real_kind kind, unsigned largest_exponent = 26) {
  for (unsigned exponent = 20; exponent <= largest_exponent; exponent += 3) {
    const std::size_t n = std::size_t{1} << exponent;
    add_real_row(table, type, kind, size_name(n), n);
  }
}

void add_real_segments(const char* type, std::initializer_list<real_kind> kinds) {
  constexpr std::size_t n = std::size_t{1} << 24;
  for (const real_kind kind : kinds) {
    add_real_row("real_segments", type, kind, "power_law", n, [](arena& memory) {
      return random_offsets(memory, n, [](double unit) { return std::fmin(3 * std::pow(unit, -1 / 1.15), 1e6); });
    });
    for (const std::size_t length : {300U, 1000U, 5000U, 12'000U, 50'257U}) {
      add_real_row("real_segments", type, kind, size_name(length), n / length * length,
                   [=](arena& memory) { return equal_offsets(memory, n / length, length); });
    }
  }
}

const row_group real_rows("real", [] {
  for (const char* type : {"u32", "u32_u32", "f32", "f32_u32", "u64", "u64_u32", "f64"}) {
    for (std::size_t i = 0; i < real_kind_names.size(); ++i) {
      const auto kind = static_cast<real_kind>(i);
      if (suits(kind, format_of(type))) add_sizes(is_held_out(kind) ? "held_out" : "real", type, kind);
    }
  }

  using enum real_kind;
  add_real_segments("u32_u32", {rmat, card100, zipf_ids, ids_padded, sorted});
  add_real_segments("f32_u32", {lognormal, relu, masked, from_bf16, card100});
  add_real_segments("u64_u32", {rmat, time_window, signed_small, ids_padded, file_sizes, words});

  for (const real_kind kind : {each_x16, card100, zipf_hashed, time_jitter}) {
    add_sizes("real_values", "u32_B32", kind);
    add_sizes("real_values", "u32_B64", kind, 23);  // 2^26 of them would not fit the arena
  }
});

}  // namespace
}  // namespace bench
