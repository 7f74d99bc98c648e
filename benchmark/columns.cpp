// Rows for `argsort_columns` and `top_k_columns`. Unless a row names another, the peer is a stable merge sort of the
// indices, by a comparator written for the table.
#include <algorithm>
#include <numeric>
#include <string_view>
#include <wavesort/device/columns.hpp>
#include <wavesort/device/scan.hpp>
#include <wavesort/device/sort.hpp>

#include "harness/grid.hpp"
#include "harness/one_call.hpp"
#include "harness/random.hpp"
#include "harness/sorts.hpp"

#if defined(__CUDACC__)
#include <cub/device/device_merge_sort.cuh>
#else
#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <rocprim/rocprim.hpp>
#endif

namespace bench::tables {
namespace {

template <class T>
T* take(arena& memory, std::size_t count) {
  return reinterpret_cast<T*>(memory.take(count * sizeof(T)).data());
}

/// A category of 20, a price of which one in eight is null, and an id.
struct numbers {
  std::int16_t* category;
  double* price;
  u8* has_price;
  u32* id;

  __device__ bool operator()(u32 a, u32 b) const {
    if (category[a] != category[b]) return category[a] < category[b];
    const bool a_has = (has_price[a / 8] >> a % 8 & 1) != 0;
    const bool b_has = (has_price[b / 8] >> b % 8 & 1) != 0;
    if (a_has != b_has) return a_has;
    return a_has && price[a] != price[b] ? price[a] < price[b] : id[a] < id[b];
  }
};

/// Prices in cents often tie, and measurements never do.
__global__ void make_numbers(numbers table, std::size_t n, bool in_cents) {
  for (std::size_t i = first_index(); i < n; i += grid_size()) {
    random_stream random(i);
    table.category[i] = static_cast<std::int16_t>(random.bits() % 20);
    const double drawn = random.normal();
    table.price[i] = in_cents ? ceil(exp(7 + drawn)) / 100 : drawn;
    table.id[i] = static_cast<u32>(random.bits());
    if (i % 8 == 0) table.has_price[i / 8] = static_cast<u8>(random.bits() | random.bits() | random.bits());
  }
}

/// Columns of 32-bit integers, one after another.
struct integers {
  u32* items;
  std::size_t rows;
  std::size_t columns;

  __device__ bool operator()(u32 a, u32 b) const {
    for (const u32* column = items; column != items + rows * columns; column += rows) {
      if (column[a] != column[b]) return column[a] < column[b];
    }
    return false;
  }
};

__global__ void make_integers(integers table, word distinct) {
  for (std::size_t i = first_index(); i < table.rows * table.columns; i += grid_size())
    table.items[i] = static_cast<u32>(random_stream(i).bits() % distinct);
}

struct strings {
  u8* bytes;
  int* offsets;

  __device__ bool operator()(u32 a, u32 b) const {
    const u8* const a_end = bytes + offsets[a + 1];
    const u8* const b_end = bytes + offsets[b + 1];
    const u8* b_at = bytes + offsets[b];
    const u8* a_at = bytes + offsets[a];
    for (; a_at != a_end && b_at != b_end; ++a_at, ++b_at) {
      if (*a_at != *b_at) return *a_at < *b_at;
    }
    return b_at != b_end;
  }
};

inline constexpr std::size_t longest_string = 30 + 3 * 16;

/// A word is one of 2^20, the k-th commonest in proportion to 1 / k. A URL is 30 bytes that all share and a path of
/// three words. Without `bytes`, it leaves each length in `offsets`.
__global__ void make_strings(strings table, std::size_t n, bool urls) {
  constexpr char site[] = "https://www.example.com/store/";
  for (std::size_t i = first_index(); i < n; i += grid_size()) {
    int length = 0;
    const auto append = [&](word letter) {
      if (table.bytes != nullptr) table.bytes[table.offsets[i] + length] = static_cast<u8>(letter);
      ++length;
    };
    for (unsigned at = 0; urls && site[at] != 0; ++at) append(static_cast<u8>(site[at]));
    random_stream random(i);
    for (int part = 0; part < (urls ? 3 : 1); ++part) {
      random_stream spelling(n + static_cast<word>(exp2(20 * random.unit())));
      if (part != 0) append('/');
      for (word left = 2 + spelling.bits() % 7 + spelling.bits() % 7; left != 0; --left)
        append('a' + spelling.bits() % 26);
    }
    if (table.bytes == nullptr) table.offsets[i] = length;
  }
}

contender own_sort(const char* name, const std::vector<wavesort::column>& columns, u32* indices, std::size_t n) {
  return one_call(
      name, [=](const wavesort::call_options& how) { return wavesort::argsort_columns(columns, indices, n, how); });
}

template <class Less>
comparison race(arena& memory, std::size_t n, const std::vector<wavesort::column>& columns, Less less) {
  const auto* const rows =
      reinterpret_cast<const u32*>(generate(memory, n, sizeof(u32), distribution::positions).data());
  const buffer out = memory.take(n * sizeof(u32));
  auto* const indices = reinterpret_cast<u32*>(out.data());
  const auto theirs = [=](void* scratch, std::size_t& bytes) {
#if defined(__CUDACC__)
    return cub::DeviceMergeSort::StableSortKeysCopy(scratch, bytes, rows, indices, static_cast<int>(n), less);
#else
    return rocprim::merge_sort(scratch, bytes, rows, indices, n, less);
#endif
  };
  return {n, {out}, {own_sort("wavesort", columns, indices, n)}, {{"merge sort", theirs}}};
}

numbers numbers_in(arena& memory, std::size_t n, bool in_cents) {
  const numbers table{take<std::int16_t>(memory, n), take<double>(memory, n), take<u8>(memory, n / 8),
                      take<u32>(memory, n)};
  launch_over(n, make_numbers, table, n, in_cents);
  return table;
}

comparison by_numbers(arena& memory, std::size_t n, bool in_cents) {
  const numbers table = numbers_in(memory, n, in_cents);
  return race(memory, n, {table.category, {table.price, {.valid = table.has_price}}, table.id}, table);
}

/// ORDER BY price DESC, category LIMIT 100, against sorting the whole table.
comparison with_limit(arena& memory, std::size_t n) {
  constexpr std::size_t limit = 100;
  const numbers table = numbers_in(memory, n, true);
  const std::vector<wavesort::column> columns{{table.price, {.descending = true, .valid = table.has_price}},
                                              table.category};
  u32* const indices = take<u32>(memory, n);
  const auto ours = [=](const wavesort::call_options& how) {
    return wavesort::top_k_columns(columns, indices, n, limit, how);
  };
  return {n,
          {std::as_writable_bytes(std::span(indices, limit))},
          {one_call("wavesort", ours)},
          {own_sort("our argsort_columns", columns, indices, n)}};
}

/// The fewer `distinct` values a column has, the more columns it takes to tell two rows apart.
comparison by_integers(arena& memory, std::size_t n, std::size_t count, word distinct) {
  const integers table{take<u32>(memory, n * count), n, count};
  launch_over(n * count, make_integers, table, distinct);
  std::vector<wavesort::column> columns;
  columns.reserve(count);
  for (std::size_t i = 0; i < count; ++i) columns.emplace_back(table.items + i * n);
  return race(memory, n, columns, table);
}

/// One column of dictionary codes, against `argsort`.
comparison by_one_column(arena& memory, std::size_t n) {
  const integers table{take<u32>(memory, n), n, 1};
  launch_over(n, make_integers, table, word{200});
  u32* const indices = take<u32>(memory, n);
  const auto plain = [=](const wavesort::options& how) { return wavesort::argsort(table.items, indices, n, how); };
  return {n,
          {std::as_writable_bytes(std::span(indices, n))},
          {own_sort("wavesort", {table.items}, indices, n)},
          {one_call<wavesort::options>("our argsort", plain)}};
}

/// Strings of a mebibyte that are equal, or differ from that in one byte each, against one core of the host.
comparison by_long_strings(arena& memory, std::size_t n, bool are_equal) {
  constexpr std::size_t length = 1 << 20;
  std::string text(n * length, 'a');
  std::vector<int> offsets(n + 1);
  for (std::size_t i = 0; i < n; ++i) {
    if (!are_equal) text[i * length + wavesort::detail::scrambled(i) % length] = 'b';
    offsets[i + 1] = static_cast<int>((i + 1) * length);
  }
  const strings table{take<u8>(memory, text.size()), take<int>(memory, n + 1)};
  upload(std::as_bytes(std::span(text)), std::as_writable_bytes(std::span(table.bytes, text.size())));
  upload(std::as_bytes(std::span(offsets)), std::as_writable_bytes(std::span(table.offsets, n + 1)));
  u32* const indices = take<u32>(memory, n);
  const buffer out = std::as_writable_bytes(std::span(indices, n));
  const auto on_host = [=](void* scratch, std::size_t& bytes) {
    bytes = 1;
    if (scratch == nullptr) return 0;
    const auto string_of = [&](u32 row) { return std::string_view(text).substr(row * length, length); };
    std::vector<u32> order(n);
    std::iota(order.begin(), order.end(), 0U);
    std::stable_sort(order.begin(), order.end(), [&](u32 a, u32 b) { return string_of(a) < string_of(b); });
    upload(std::as_bytes(std::span(order)), out);
    return 0;
  };
  return {
      n, {out}, {own_sort("wavesort", {{table.bytes, table.offsets}}, indices, n)}, {{"std::stable_sort", on_host}}};
}

comparison by_strings(arena& memory, std::size_t n, bool urls) {
  strings table{nullptr, take<int>(memory, n + 1)};
  launch_over(n, make_strings, table, n, urls);
  check(wavesort::exclusive_scan(table.offsets, table.offsets, 0, n + 1), "sum the lengths");
  table.bytes = take<u8>(memory, n * longest_string);
  launch_over(n, make_strings, table, n, urls);
  return race(memory, n, {{table.bytes, table.offsets}}, table);
}

const row_group rows("columns", [] {
  for (const std::size_t n : {std::size_t{1} << 16, std::size_t{1} << 20, std::size_t{1} << 24}) {
    add_row("columns/measurements/" + size_name(n), [=](arena& memory) { return by_numbers(memory, n, false); });
    add_row("columns/prices/" + size_name(n), [=](arena& memory) { return by_numbers(memory, n, true); });
    add_row("columns/words/" + size_name(n), [=](arena& memory) { return by_strings(memory, n, false); });
    add_row("columns/urls/" + size_name(n), [=](arena& memory) { return by_strings(memory, n, true); });
    add_row("one_column/dictionary/" + size_name(n), [=](arena& memory) { return by_one_column(memory, n); });
    add_row("limit/prices/" + size_name(n), [=](arena& memory) { return with_limit(memory, n); });
  }
  for (const word distinct : {word{1} << 32, word{1000}, word{3}}) {
    for (const std::size_t count : {1U, 2U, 3U, 10U, 100U}) {
      for (const std::size_t n : {1000U, 20'000U, 300'000U, 5'000'000U}) {
        add_row("many_columns/" + std::to_string(count) + "_of_" + size_name(distinct) + "_values/" + size_name(n),
                [=](arena& memory) { return by_integers(memory, n, count, distinct); });
      }
    }
  }
  for (const std::size_t n : {2U, 8U, 64U}) {
    add_row("long_strings/equal/" + size_name(n), [=](arena& memory) { return by_long_strings(memory, n, true); });
    add_row("long_strings/one_change/" + size_name(n),
            [=](arena& memory) { return by_long_strings(memory, n, false); });
  }
});

}  // namespace
}  // namespace bench::tables
