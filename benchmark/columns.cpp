// Rows for `argsort_columns`. The peer is a stable merge sort of the indices, by a comparator written for the table.
#include <wavesort/device/columns.hpp>
#include <wavesort/device/scan.hpp>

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

template <class Less>
comparison race(arena& memory, std::size_t n, const std::vector<wavesort::column>& columns, Less less) {
  const auto* const rows =
      reinterpret_cast<const u32*>(generate(memory, n, sizeof(u32), distribution::positions).data());
  const buffer out = memory.take(n * sizeof(u32));
  auto* const indices = reinterpret_cast<u32*>(out.data());
  const auto ours = [=](const wavesort::call_options& how) {
    return wavesort::argsort_columns(columns, indices, n, how);
  };
  const auto theirs = [=](void* scratch, std::size_t& bytes) {
#if defined(__CUDACC__)
    return cub::DeviceMergeSort::StableSortKeysCopy(scratch, bytes, rows, indices, static_cast<int>(n), less);
#else
    return rocprim::merge_sort(scratch, bytes, rows, indices, n, less);
#endif
  };
  return {n, {out}, {one_call("wavesort", ours)}, {{"merge sort", theirs}}};
}

comparison by_numbers(arena& memory, std::size_t n, bool in_cents) {
  const numbers table{take<std::int16_t>(memory, n), take<double>(memory, n), take<u8>(memory, n / 8),
                      take<u32>(memory, n)};
  launch_over(n, make_numbers, table, n, in_cents);
  return race(memory, n, {table.category, {table.price, {.valid = table.has_price}}, table.id}, table);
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
  }
});

}  // namespace
}  // namespace bench::tables
