// Rows for the segmented sort of normally distributed floats with 4-byte values.
#include <algorithm>

#include "harness/sorts.hpp"

namespace bench {
namespace {

constexpr std::size_t total_items = std::size_t{1} << 26;

void add_segments(const char* table, const std::string& label, std::size_t n,
                  const std::function<buffer(arena&)>& offsets) {
  add_sort_row(table, "f32_u32", label, {.n = n, .keys = distribution::normal, .offsets = offsets});
}

void add_equal_lengths(const char* table, const std::string& label, std::size_t count, std::size_t length) {
  add_segments(table, label, count * length, [=](arena& memory) { return equal_offsets(memory, count, length); });
}

void add_length(const char* table, std::size_t length) {
  add_equal_lengths(table, size_name(length), total_items / length, length);
}

void add_random_lengths(const char* label, double (*length_at)(double)) {
  add_segments("segmented", label, total_items,
               [=](arena& memory) { return random_offsets(memory, total_items, length_at); });
}

const row_group segmented_rows("segmented", [] {
  for (const unsigned exponent : {3U, 5U, 7U, 9U, 11U, 13U, 17U, 24U}) {
    add_length("segmented", std::size_t{1} << exponent);
  }
  add_random_lengths("0_to_64", [](double unit) { return 65 * unit; });
  add_random_lengths("0_to_2000", [](double unit) { return 2001 * unit; });
  add_random_lengths("power_law", [](double unit) { return std::min(4 / unit, 4e6); });
  add_equal_lengths("segmented", "8x128256", 8, 128'256);

  // A cliff would lie just past a power of two, where a segment outgrows what sorts it on chip.
  for (std::size_t length = 1; length <= std::size_t{1} << 24; length *= 2) {
    add_length("lengths", length);
    if (length >= 2 && length <= 32'768) add_length("lengths", length + 1);
    // The shorter of the two small networks ends at five eighths of one.
    if (length >= 16 && length <= 256) add_length("lengths", length / 8 * 5 + 1);
  }
});

}  // namespace
}  // namespace bench
