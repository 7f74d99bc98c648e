// Sorts a program's own records, newest first, by giving their type a `key_traits`. Then sorts each page of them by
// a comparator.
#include <algorithm>
#include <cstdint>
#include <random>
#include <tuple>

#include "device_vector.hpp"

struct payment {
  std::uint16_t year;  ///< 2000 to 2127
  std::uint8_t month;
  std::uint8_t day;
  std::uint32_t cents;

  bool operator==(const payment&) const = default;
};

// The code orders the records, and the whole record moves. A narrow code means few passes: this one takes two.
template <>
struct wavesort::key_traits<payment> {
  __host__ __device__ static std::uint16_t encode(const payment& key) {
    return static_cast<std::uint16_t>((key.year - 2000) << 9 | key.month << 5 | key.day);
  }
};

struct is_dearer {
  __host__ __device__ bool operator()(const payment& a, const payment& b) const { return a.cents > b.cents; }
};

int main() {
  constexpr std::ptrdiff_t pages = 600;
  constexpr std::ptrdiff_t page = 50;
  std::mt19937 random(1);
  std::vector<payment> ledger(pages * page);
  for (payment& each : ledger) {
    each = {static_cast<std::uint16_t>(2000 + random() % 25), static_cast<std::uint8_t>(1 + random() % 12),
            static_cast<std::uint8_t>(1 + random() % 28), static_cast<std::uint32_t>(random() % 100'000)};
  }
  const example::device_vector<payment> records(ledger);

  example::check(wavesort::sort_keys(records.data(), records.data(), ledger.size(), {.descending = true}), "sort");

  std::stable_sort(ledger.begin(), ledger.end(), [](const payment& a, const payment& b) {
    return std::tie(a.year, a.month, a.day) > std::tie(b.year, b.month, b.day);
  });
  example::verify(records.to_host() == ledger, "the newest come first, and those of one day keep their order");
  std::printf("%zu payments are in order, from %d-%02d-%02d back to %d-%02d-%02d.\n", ledger.size(),
              ledger.front().year, ledger.front().month, ledger.front().day, ledger.back().year, ledger.back().month,
              ledger.back().day);

  example::check(wavesort::sort_keys_by(records.data(), records.data(), wavesort::rows{pages, page}, is_dearer{}),
                 "sort each page");

  for (auto first = ledger.begin(); first != ledger.end(); first += page)
    std::stable_sort(first, first + page, is_dearer{});
  example::verify(records.to_host() == ledger, "each page has its dearest payment first");
}
