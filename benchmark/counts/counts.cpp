// Prints the work of one radix sort of pairs on the AMD interpreter, beside rocPRIM's. Counts are not times.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <interpreter/control.hpp>
#include <numeric>
#include <random>
#include <rocprim/device/device_radix_sort.hpp>
#include <string>
#include <vector>
#include <wavesort/device/radix_sort.hpp>

namespace counts {
namespace {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using wavesort::interpreter::launch_counts;

constexpr std::size_t items = 4'000'037;
constexpr unsigned compute_units_of_an_mi300x = 304;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "error: %s failed. %s\n", what, wavesort::last_error_message());
  std::exit(EXIT_FAILURE);
}

/// The interpreter's device memory is the host's too.
template <class T>
struct device_array {
  explicit device_array(std::size_t count) { require(hipMalloc(&data, count * sizeof(T)) == hipSuccess, "allocating"); }
  ~device_array() { static_cast<void>(hipFree(data)); }
  device_array(const device_array&) = delete;
  device_array& operator=(const device_array&) = delete;

  T* data = nullptr;
};

/// The sum over a sort's launches, with the shape of the one that has the most instructions.
template <class Sort>
launch_counts count(Sort sort) {
  std::size_t bytes = 0;
  require(sort(nullptr, bytes) == hipSuccess, "asking for the size of scratch");
  const device_array<std::byte> scratch(bytes);
  require(sort(scratch.data, bytes) == hipSuccess, "sorting");
  std::vector<launch_counts> launches = wavesort::interpreter::take_counts();
  std::ranges::sort(launches, {}, &launch_counts::vector_instructions);
  launch_counts total = launches.back();
  launches.pop_back();
  for (const launch_counts& each : launches) {
    total.vector_instructions += each.vector_instructions;
    total.lds_cycles += each.lds_cycles;
    total.lines += each.lines;
    total.write_backs += each.write_backs;
  }
  return total;
}

void print(const char* name, const launch_counts& total) {
  const auto for_64_items = [](u64 all) { return static_cast<double>(all) * 64 / items; };
  std::printf("%-26s %12.0f %10.0f %6.1f %11lu %8u %6u %10lu %6u\n", name, for_64_items(total.vector_instructions),
              for_64_items(total.lds_cycles), for_64_items(total.lines), total.write_backs, total.threads,
              total.vector_registers, total.lds_bytes, total.waves_a_unit);
}

/// Skewed keys have every magnitude equally often.
template <class Key>
void compare(const std::string& name, bool skewed) {
  const device_array<Key> keys(items);
  const device_array<Key> sorted(items);
  const device_array<u32> values(items);
  const device_array<u32> our_order(items);
  const device_array<u32> their_order(items);
  std::mt19937_64 random(items);
  std::generate_n(keys.data, items, [&] {
    const u64 bits = random();
    return static_cast<Key>(skewed ? bits >> (63 - random() % (8 * sizeof(Key))) : bits);
  });
  std::iota(values.data, values.data + items, 0U);
  print((name + ", wavesort").c_str(), count([&](void* scratch, std::size_t& bytes) {
          return wavesort::radix_sort_pairs(scratch, bytes, keys.data, sorted.data, values.data, our_order.data, items);
        }));
  print((name + ", rocPRIM").c_str(), count([&](void* scratch, std::size_t& bytes) {
          return rocprim::radix_sort_pairs(scratch, bytes, keys.data, sorted.data, values.data, their_order.data,
                                           items);
        }));
  require(std::equal(our_order.data, our_order.data + items, their_order.data), "the comparison of the two results");
}

}  // namespace
}  // namespace counts

int main() {
  wavesort::interpreter::current_settings() = {.stale_caches = false,
                                               .compute_units = counts::compute_units_of_an_mi300x,
                                               .resident_blocks = 1,
                                               .counting = true};
  std::printf(
      "%zu keys with u32 values. The first three counts are for 64 items, and the last four columns are of the "
      "largest launch. Its waves are those that a compute unit holds.\n",
      counts::items);
  std::printf("%-26s %12s %10s %6s %11s %8s %6s %10s %6s\n", "", "instructions", "LDS cycles", "lines", "write-backs",
              "threads", "VGPRs", "LDS bytes", "waves");
  counts::compare<counts::u32>("u32 uniform", false);
  counts::compare<counts::u32>("u32 skewed", true);
  counts::compare<counts::u64>("u64 uniform", false);
  counts::compare<counts::u64>("u64 skewed", true);
}
