// A table in device memory, with the order of its rows by the standard library.
#pragma once

#include <deque>
#include <numeric>
#include <string>
#include <wavesort/device/columns.hpp>

#include "support/keys.hpp"
#include "support/shapes.hpp"

namespace wavesort::test {

class table_trial {
 public:
  std::vector<column> columns;

  table_trial(std::size_t rows, random_source& random) : rows_(rows), random_(random) {}

  /// Each column gets a direction and nulls at random. It has few different values, so that the next one matters.
  template <class Key>
  void add_numbers() {
    add_numbers_of<Key>(1 + random_.length_up_to(rows_), true);
  }

  template <class Key>
  void add_numbers_of(std::size_t different, bool may_have_nulls) {
    constexpr key_type type = key_type_of<Key>();
    const key_vector values = make_keys(type, random_.pick(all_distributions), different, random_);
    key_vector keys(rows_);
    for (u128& key : keys) key = random_.pick(values);
    const column_order how = some_order(may_have_nulls);
    const radix_order order{.descending = how.descending, .nans = how.nans};
    add_ranks(how, [&](std::size_t a, std::size_t b) {
      return stable_order(type, std::array{keys[b], keys[a]}, order)[0] == 1;
    });
    columns.emplace_back(static_cast<const Key*>(upload(pack_keys(type, keys))), how);
  }

  /// The first offset is not zero, as in a slice of a longer column.
  template <class Offset>
  void add_strings(const std::vector<std::string>& strings) {
    const column_order how = some_order();
    add_ranks(how, [&](std::size_t a, std::size_t b) {
      return how.descending ? strings[b] < strings[a] : strings[a] < strings[b];
    });
    std::string bytes(random_.below(10), '?');
    std::vector<Offset> offsets{static_cast<Offset>(bytes.size())};
    for (const std::string& each : strings) offsets.push_back(static_cast<Offset>((bytes += each).size()));
    columns.emplace_back(upload(bytes), static_cast<const Offset*>(upload(offsets)), how);
  }

  /// Most are an earlier one, perhaps cut short or made longer, so that they share prefixes of every length.
  [[nodiscard]] std::vector<std::string> some_strings() const {
    const std::string letters = random_.pick(std::array<std::string, 3>{"ab", {"\0\x01\x7f\x80\xff", 5}, "etaoinshr"});
    const std::string prefix(random_.one_in(2) ? 0 : random_.length_up_to(70), letters[0]);
    const std::size_t longest_step = random_.length_up_to(20) + 1;
    std::vector<std::string> strings;
    while (strings.size() < rows_) {
      std::string next = strings.empty() || random_.one_in(50) ? prefix : random_.pick(strings);
      if (random_.one_in(8)) next.resize(random_.below(next.size() + 1));
      if (random_.one_in(2)) {
        next.append(random_.below(longest_step), letters[1]) += random_.pick(letters);
      }
      strings.push_back(next);
    }
    random_.shuffle(strings);
    return strings;
  }

  void add_any() {
    const std::array<void (table_trial::*)(), 9> adders{
        &table_trial::add_numbers<bool>, &table_trial::add_numbers<std::int8_t>,
        &table_trial::add_numbers<half>, &table_trial::add_numbers<std::int16_t>,
        &table_trial::add_numbers<u32>,  &table_trial::add_numbers<float>,
        &table_trial::add_numbers<i64>,  &table_trial::add_numbers<double>,
        &table_trial::add_numbers<i128>};
    if (!random_.one_in(3)) {
      (this->*random_.pick(adders))();
    } else if (random_.one_in(2)) {
      add_strings<int>(some_strings());
    } else {
      add_strings<i64>(some_strings());
    }
  }

  [[nodiscard]] bool comes_before(std::size_t a, std::size_t b) const {
    for (const std::vector<i64>& ranks : ranks_) {
      if (ranks[a] != ranks[b]) return ranks[a] < ranks[b];
    }
    return false;
  }

  [[nodiscard]] std::vector<u32> order_of(group rows) const {
    std::vector<u32> order(rows.length);
    std::iota(order.begin(), order.end(), 0U);
    std::stable_sort(order.begin(), order.end(), [&](u32 a, u32 b) { return comes_before(rows[a], rows[b]); });
    return order;
  }

  template <class Config, class Index = u32, class Shape>
  void expect_sorts(const Shape& groups) {
    expected_array<Index> indices(rows_);
    for (const group rows : groups.in) {
      const std::vector<u32> order = order_of(rows);
      for (std::size_t i = 0; i < order.size(); ++i) indices[rows[i]] = static_cast<Index>(order[i]);
    }
    submit_call(random_, [&](const call_options& how) {
      return argsort_columns<Config>(columns, indices.data(), groups.shape(), how);
    });
    EXPECT_TRUE(indices.is_met()) << groups << ", " << columns.size() << " columns";
  }

  template <class Config, class Index = u32, class Shape>
  void expect_top_rows(const Shape& groups, std::size_t k) {
    expected_array<Index> indices(groups.capacity * k);
    for (std::size_t g = 0; g < groups.in.size(); ++g) {
      const std::vector<u32> order = order_of(groups.in[g]);
      for (std::size_t i = 0; i < k; ++i)
        indices[g * k + i] = static_cast<Index>(i < order.size() ? order[i] : ~u64{0});
    }
    submit_call(random_, [&](const call_options& how) {
      return top_k_columns<Config>(columns, indices.data(), groups.shape(), k, how);
    });
    EXPECT_TRUE(indices.is_met()) << groups << ", " << columns.size() << " columns, k " << k;
  }

  /// What `group_columns` should write for the first `live` rows.
  struct grouping {
    expected_array<u32> indices;
    expected_array<u32> offsets;
    expected_array<u32> count{1};

    void expect(const table_trial& table, std::size_t live) {
      const std::vector<u32> order = table.order_of({0, live});
      count[0] = 0;
      for (u32 i = 0; i < live; ++i) {
        indices[i] = order[i];
        if (i == 0 || table.comes_before(order[i - 1], order[i])) offsets[count[0]++] = i;
      }
      offsets[count[0]] = static_cast<u32>(live);
      EXPECT_TRUE(indices.is_met()) << live << " rows";
      EXPECT_TRUE(offsets.is_met()) << live << " rows";
      EXPECT_TRUE(count.is_met()) << live << " rows";
    }
  };

  [[nodiscard]] grouping outputs() const { return {expected_array<u32>(rows_), expected_array<u32>(rows_ + 1)}; }

  template <class Config, class Shape>
  void expect_groups(const Shape& array) {
    grouping found = outputs();
    submit_call(random_, [&](const call_options& how) {
      return group_columns<Config>(columns, found.indices.data(), found.offsets.data(), found.count.data(),
                                   array.shape(), how);
    });
    found.expect(*this, array.in[0].length);
  }

 private:
  template <class Items>
  const void* upload(const Items& items) {
    const device_buffer& buffer = memory_.emplace_back(items.size() * sizeof(items[0]));
    buffer.write(items.data());
    return buffer.data();
  }

  column_order some_order(bool may_have_nulls = true) {
    column_order how{.descending = random_.one_in(2),
                     .nans = static_cast<nan_order>(random_.below(4)),
                     .valid_offset = random_.below(20),
                     .nulls_first = random_.one_in(2)};
    const u64 nulls_in_eight = may_have_nulls ? random_.pick(std::array<u64, 5>{0, 0, 1, 4, 8}) : 0;
    std::vector<u8> bitmap((how.valid_offset.value + rows_ + 7) / 8);
    is_null_.assign(rows_, false);
    for (std::size_t row = 0, bit = how.valid_offset.value; row < rows_; ++row, ++bit) {
      is_null_[row] = random_.below(8) < nulls_in_eight;
      if (!is_null_[row]) bitmap[bit / 8] |= static_cast<u8>(1U << bit % 8);
    }
    if (nulls_in_eight != 0) how.valid = upload(bitmap);
    return how;
  }

  /// Rows that are equal get one rank.
  void add_ranks(const column_order& how, const std::function<bool(std::size_t, std::size_t)>& less) {
    std::vector<std::size_t> order(rows_);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), less);
    std::vector<i64>& ranks = ranks_.emplace_back(rows_);
    i64 rank = 0;
    for (std::size_t i = 0; i < rows_; ++i) {
      if (i != 0 && less(order[i - 1], order[i])) ++rank;
      ranks[order[i]] = !is_null_[order[i]] ? rank : how.nulls_first ? -1 : static_cast<i64>(rows_);
    }
  }

  std::size_t rows_;
  random_source& random_;
  std::deque<device_buffer> memory_;
  std::vector<bool> is_null_;  ///< in the last column
  std::vector<std::vector<i64>> ranks_;
};

}  // namespace wavesort::test
