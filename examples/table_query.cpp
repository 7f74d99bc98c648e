// Answers three queries in one graph, which is replayed as the table grows:
//
//     SELECT city, year, SUM(amount) FROM sales GROUP BY city, year ORDER BY city NULLS LAST, year DESC
//     SELECT RANK() OVER (ORDER BY city NULLS LAST, year DESC) FROM sales
//     SELECT * FROM sales ORDER BY year DESC, amount DESC LIMIT 10
#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <tuple>

#include "device_vector.hpp"

namespace example {
namespace {

constexpr std::size_t most_sales = 4000;
constexpr std::size_t limit = 10;

struct sale {
  std::optional<std::string> city;
  std::int16_t year;
  int amount;
};

std::vector<sale> make_sales() {
  const std::vector<std::string> cities{"San José", "San Francisco", "San Fernando", "Oslo", "Århus", "San", ""};
  std::mt19937 random(1);
  std::vector<sale> sales(most_sales);
  for (sale& each : sales) {
    each = {std::nullopt, static_cast<std::int16_t>(2020 + random() % 5), static_cast<int>(random() % 2'000'000'000)};
    if (random() % 10 != 0) each.city = cities[random() % cities.size()];
  }
  return sales;
}

/// The columns as Arrow holds them.
struct host_table {
  std::vector<char> city_bytes;
  std::vector<int> city_offsets{0};
  std::vector<std::uint8_t> has_city = std::vector<std::uint8_t>(most_sales / 8);
  std::vector<std::int16_t> years;
  std::vector<int> amounts;

  explicit host_table(const std::vector<sale>& sales) {
    for (const sale& each : sales) {
      if (each.city) {
        has_city[years.size() / 8] |= static_cast<std::uint8_t>(1 << years.size() % 8);
        city_bytes.insert(city_bytes.end(), each.city->begin(), each.city->end());
      }
      city_offsets.push_back(static_cast<int>(city_bytes.size()));
      years.push_back(each.year);
      amounts.push_back(each.amount);
    }
  }
};

struct answer {
  device_vector<unsigned> order{most_sales};  ///< of the rows
  device_vector<unsigned> offsets{most_sales + 1};
  device_vector<unsigned> groups{1};
  device_vector<std::int64_t> sums{most_sales};
  device_vector<unsigned> ranks{most_sales};  ///< from zero
  device_vector<int> best{limit};             ///< -1 past the last row
};

auto key_of(const sale& each) { return std::tuple(!each.city, each.city, -each.year); }

void check_ranks(const std::vector<sale>& sales, unsigned live, const answer& found) {
  std::vector<decltype(key_of(sales[0]))> sorted(live);
  std::transform(sales.begin(), sales.begin() + live, sorted.begin(), key_of);
  std::sort(sorted.begin(), sorted.end());
  const std::vector<unsigned> ranks = found.ranks.to_host();
  for (unsigned row = 0; row < live; ++row) {
    verify(ranks[row] == std::lower_bound(sorted.begin(), sorted.end(), key_of(sales[row])) - sorted.begin(),
           "a row's rank counts the rows that come before its group");
  }
}

void check_best(const std::vector<sale>& sales, unsigned live, const answer& found) {
  std::vector<int> expected(live);
  std::iota(expected.begin(), expected.end(), 0);
  std::stable_sort(expected.begin(), expected.end(), [&](std::size_t a, std::size_t b) {
    return std::tie(sales[a].year, sales[a].amount) > std::tie(sales[b].year, sales[b].amount);
  });
  expected.resize(limit, -1);
  verify(found.best.to_host() == expected, "the best sales are the first of the whole order");
}

void check_answer(const std::vector<sale>& sales, unsigned live, const answer& found) {
  std::map<decltype(key_of(sales[0])), std::int64_t> expected;
  for (unsigned row = 0; row < live; ++row) expected[key_of(sales[row])] += sales[row].amount;
  verify(found.groups.to_host()[0] == expected.size(), "there is a group for each city and year");
  const std::vector<unsigned> order = found.order.to_host();
  const std::vector<unsigned> offsets = found.offsets.to_host();
  const std::vector<std::int64_t> sums = found.sums.to_host();
  std::size_t group = 0;
  for (const auto& [key, sum] : expected) {
    verify(key_of(sales[order[offsets[group]]]) == key && sums[group] == sum,
           "the groups are in order, with their sums");
    ++group;
  }
  std::printf("%4u sales fall into %zu groups.\n", live, group);
}

void run_query() {
  const std::vector<sale> sales = make_sales();
  const host_table table(sales);
  const device_vector<char> city_bytes(table.city_bytes);
  const device_vector<int> city_offsets(table.city_offsets);
  const device_vector<std::uint8_t> has_city(table.has_city);
  const device_vector<std::int16_t> years(table.years);
  const device_vector<int> amounts(table.amounts);
  const device_vector<int> sorted_amounts(most_sales);
  const device_vector<unsigned> ids(most_sales);
  const device_vector<unsigned> sorted_ranks(most_sales);
  const device_vector<unsigned> live(1);
  const answer found;

  const wavesort::device_count rows{live.data(), most_sales};
  const wavesort::column keys[]{{city_bytes.data(), city_offsets.data(), {.valid = has_city.data()}},
                                {years.data(), {.descending = true}}};
  const wavesort::segments groups{most_sales, wavesort::device_count{found.groups.data(), most_sales},
                                  found.offsets.data(), found.offsets.data() + 1};
  const auto group = [&](const wavesort::call_options& how) {
    return wavesort::group_columns(keys, found.order.data(), found.offsets.data(), found.groups.data(), rows, how);
  };
  const auto sum = [&](const wavesort::call_options& how) {
    return wavesort::reduce(sorted_amounts.data(), found.sums.data(), 0, groups, how);
  };
  const auto number = [&](const wavesort::call_options& how) { return wavesort::group_ids(ids.data(), groups, how); };
  const wavesort::column latest_and_largest[]{{years.data(), {.descending = true}},
                                              {amounts.data(), {.descending = true}}};
  const auto find_best = [&](const wavesort::call_options& how) {
    return wavesort::top_k_columns(latest_and_largest, found.best.data(), rows, limit, how);
  };

  std::array<std::size_t, 4> needed{};
  check(group({.scratch_needed = &needed.at(0)}), "size the scratch");
  check(sum({.scratch_needed = &needed.at(1)}), "size the scratch");
  check(number({.scratch_needed = &needed.at(2)}), "size the scratch");
  check(find_best({.scratch_needed = &needed.at(3)}), "size the scratch");
  wavesort::scratch_buffer scratch;
  check(scratch.reserve(*std::max_element(needed.begin(), needed.end())), "allocate");

  const recorded_graph query([&](hipStream_t stream) {
    const wavesort::call_options how{.stream = stream, .scratch = scratch};
    check(group(how), "group");
    check(wavesort::gather(amounts.data(), found.order.data(), sorted_amounts.data(), rows, how), "order the amounts");
    check(sum(how), "sum");

    check(number(how), "number the groups");
    check(wavesort::gather(found.offsets.data(), ids.data(), sorted_ranks.data(), rows, how), "rank");
    check(wavesort::scatter(sorted_ranks.data(), found.order.data(), found.ranks.data(), rows, how), "undo the order");

    check(find_best(how), "find the best");
  });
  for (const unsigned count : {0U, 7U, 25U, unsigned{most_sales}}) {
    live.assign({count});
    query.run();
    check_answer(sales, count, found);
    check_ranks(sales, count, found);
    check_best(sales, count, found);
  }
}

}  // namespace
}  // namespace example

int main() { example::run_query(); }
