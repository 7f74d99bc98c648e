// One call of each function that takes any shape, checked against the standard library. `Shape` is of shapes.hpp.
#pragma once

#include <numeric>
#include <wavesort/device/gather.hpp>
#include <wavesort/device/scan.hpp>
#include <wavesort/device/search.hpp>
#include <wavesort/device/sort_by.hpp>

#include "support/keys.hpp"
#include "support/shapes.hpp"

namespace wavesort::test {

template <class T>
std::vector<T> random_items(std::size_t n, random_source& random) {
  std::vector<T> items(n);
  for (T& item : items) {
    std::array<u64, (sizeof(T) + 7) / 8> words{};
    for (u64& word : words) word = random();
    item = detail::copy_bits<T>(words);
  }
  return items;
}

inline options with_order(radix_order order, const call_options& how) {
  return {order.descending, order.begin_bit, order.end_bit, order.nans, how.stream, how.scratch, how.scratch_needed};
}

/// Looks at only the first few bits of a key, so that many tie.
struct by_low_bits {
  u32 mask;

  template <class Key>
  __host__ __device__ bool operator()(const Key& a, const Key& b) const {
    return (detail::copy_bits<u32>(a) & mask) < (detail::copy_bits<u32>(b) & mask);
  }
};

enum class sorted_by : u8 { keys, pairs, indices };

template <sorted_by Form, class Key, class Value = u32, class Config = default_config, class Shape>
void expect_sorts_by(const Shape& groups, random_source& random) {
  const by_low_bits less{(1U << random.below(20)) - 1};
  const std::vector<Key> keys = random_items<Key>(groups.in_size, random);
  const std::vector<Value> values = random_items<Value>(groups.in_size, random);
  const device_array<Key> keys_in(keys);
  const device_array<Value> values_in(values);
  expected_array<Key> keys_out(groups.out_size);
  expected_array<Value> values_out(groups.out_size);
  for (std::size_t g = 0; g < groups.in.size(); ++g) {
    const group from = groups.in[g];
    std::vector<std::size_t> order(from.length);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return less(keys[from[a]], keys[from[b]]); });
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (Form != sorted_by::indices) keys_out[groups.out[g][i]] = keys[from[order[i]]];
      if (Form == sorted_by::pairs) values_out[groups.out[g][i]] = values[from[order[i]]];
      if (Form == sorted_by::indices) values_out[groups.out[g][i]] = detail::copy_bits<Value>(order[i]);
    }
  }
  const auto sort = [&]<sorted_by Chosen = Form>(const call_options& how) {
    if constexpr (Chosen == sorted_by::keys) {
      return sort_keys_by<Config>(keys_in.data(), keys_out.data(), groups.shape(), less, how);
    } else if constexpr (Chosen == sorted_by::pairs) {
      return sort_pairs_by<Config>(keys_in.data(), keys_out.data(), values_in.data(), values_out.data(), groups.shape(),
                                   less, how);
    } else {
      return argsort_by<Config>(keys_in.data(), values_out.data(), groups.shape(), less, how);
    }
  };
  submit_call(random, sort);
  EXPECT_TRUE(keys_out.is_met()) << groups;
  EXPECT_TRUE(values_out.is_met()) << groups;
}

/// x -> a x + b, of which each word of an item is one. Composing them is associative and not commutative.
template <unsigned Words>
struct maps {
  u32 words[Words];

  struct then {
    __host__ __device__ maps operator()(const maps& first, const maps& second) const {
      maps both{};
      for (unsigned i = 0; i < Words; ++i) {
        const u32 factor = second.words[i] >> 16 | 1;
        both.words[i] =
            ((first.words[i] >> 16 | 1) * factor) << 16 | ((first.words[i] * factor + second.words[i]) & 0xffff);
      }
      return both;
    }
  };
};

/// The groups may overlap.
template <unsigned Words, class Shape>
void expect_reduces(const Shape& groups, random_source& random) {
  using item = maps<Words>;
  const typename item::then op;
  const std::vector<item> items = random_items<item>(groups.in_size, random);
  const item init = random_items<item>(1, random)[0];
  const device_array<item> in(items);
  expected_array<item> totals(groups.capacity);
  for (std::size_t g = 0; g < groups.in.size(); ++g) {
    totals[g] = init;
    for (std::size_t i = 0; i < groups.in[g].length; ++i) totals[g] = op(totals[g], items[groups.in[g][i]]);
  }
  submit_call(random, [&](const call_options& how) {
    return reduce(in.data(), totals.data(), init, dense_shape(groups, 1), op, how);
  });
  EXPECT_TRUE(totals.is_met()) << groups;
}

/// Both scans and the reduction.
template <unsigned Words, class Shape>
void expect_scans(const Shape& groups, random_source& random) {
  using item = maps<Words>;
  const typename item::then op;
  const std::vector<item> items = random_items<item>(groups.in_size, random);
  const item init = random_items<item>(1, random)[0];
  const device_array<item> in(items);
  expected_array<item> through(groups.out_size);
  expected_array<item> before(groups.out_size);
  for (std::size_t g = 0; g < groups.in.size(); ++g) {
    item total = init;
    for (std::size_t i = 0; i < groups.in[g].length; ++i) {
      const item& next = items[groups.in[g][i]];
      through[groups.out[g][i]] = i == 0 ? next : op(through[groups.out[g][i - 1]], next);
      before[groups.out[g][i]] = std::exchange(total, op(total, next));
    }
  }
  const auto shape = groups.shape();
  submit_call(random,
              [&](const call_options& how) { return inclusive_scan(in.data(), through.data(), shape, op, how); });
  submit_call(random,
              [&](const call_options& how) { return exclusive_scan(in.data(), before.data(), init, shape, op, how); });
  EXPECT_TRUE(through.is_met()) << groups;
  EXPECT_TRUE(before.is_met()) << groups;
  expect_reduces<Words>(groups, random);
}

/// `gather` of both kinds, and `scatter`.
template <class Shape>
void expect_moves(const Shape& groups, random_source& random) {
  const std::size_t k = random.length_up_to(40);
  const std::vector<u64> items = random_items<u64>(groups.in_size, random);
  std::vector<u32> sources(groups.out_size);
  std::vector<u32> targets(groups.in_size);
  std::vector<i64> heads(groups.capacity * k);
  expected_array<u64> gathered(groups.out_size);
  expected_array<u64> scattered(groups.out_size);
  expected_array<u64> picked(heads.size());
  for (std::size_t g = 0; g < groups.in.size(); ++g) {
    const group from = groups.in[g];
    std::vector<u32> own(from.length);
    std::iota(own.begin(), own.end(), 0U);
    random.shuffle(own);
    for (std::size_t i = 0; i < own.size(); ++i) {
      sources[groups.out[g][i]] = targets[from[i]] = own[i];
      gathered[groups.out[g][i]] = items[from[own[i]]];
      scattered[groups.out[g][own[i]]] = items[from[i]];
    }
    for (std::size_t i = 0; i < k; ++i) {
      const std::size_t place = groups.dense(g, k)[i];
      heads[place] = i < own.size() ? i64{own[i]} : -1;
      if (i < own.size()) picked[place] = items[from[own[i]]];
    }
  }
  const device_array<u64> in(items);
  const device_array<u32> indices(sources);
  const device_array<u32> places(targets);
  const device_array<i64> head_indices(heads);
  const auto shape = groups.shape();
  submit_call(random,
              [&](const call_options& how) { return gather(in.data(), indices.data(), gathered.data(), shape, how); });
  submit_call(random,
              [&](const call_options& how) { return scatter(in.data(), places.data(), scattered.data(), shape, how); });
  submit_call(random, [&](const call_options& how) {
    return gather(in.data(), head_indices.data(), picked.data(), dense_shape(groups, k), k, how);
  });
  EXPECT_TRUE(gathered.is_met()) << groups;
  EXPECT_TRUE(scattered.is_met()) << groups;
  EXPECT_TRUE(picked.is_met()) << groups;
}

template <class Shape>
void expect_group_ids(const Shape& groups, random_source& random) {
  expected_array<u32> ids(groups.out_size);
  for (u32 g = 0; g < groups.out.size(); ++g) {
    for (std::size_t i = 0; i < groups.out[g].length; ++i) ids[groups.out[g][i]] = g;
  }
  submit_call(random, [&](const call_options& how) { return group_ids(ids.data(), groups.shape(), how); });
  EXPECT_TRUE(ids.is_met()) << groups;
}

inline radix_order some_order(unsigned bits, random_source& random) {
  radix_order order{.descending = random.one_in(2), .nans = static_cast<nan_order>(random.below(4))};
  if (!random.one_in(4)) return order;
  const auto begin = static_cast<unsigned>(random.below(bits));
  return {order.descending, begin, begin + static_cast<unsigned>(random.below(bits - begin + 1)), nan_order::by_bits};
}

/// Whether `a` comes strictly before `b`, so that a stable sort would swap them if it met `b` first.
inline bool comes_before(const key_type& type, u128 a, u128 b, radix_order order) {
  return stable_order(type, std::array{b, a}, order)[0] == 1;
}

inline key_vector sorted_keys(const key_type& type, const key_vector& keys, radix_order order) {
  key_vector sorted;
  sorted.reserve(keys.size());
  for (const std::size_t i : stable_order(type, keys, order)) sorted.push_back(keys[i]);
  return sorted;
}

/// `lower_bound` and `upper_bound`.
template <class Key, class Shape>
void expect_finds_bounds(const Shape& groups, random_source& random, std::size_t min_needles = 0) {
  constexpr key_type type = key_type_of<Key>();
  const radix_order order = some_order(type.bits, random);
  const std::size_t m = min_needles + random.length_up_to(12 + 4 * min_needles);
  const distribution kind = random.pick(all_distributions);
  key_vector keys = make_keys(type, kind, groups.in_size, random);
  key_vector needles = make_keys(type, random.one_in(2) ? kind : distribution::edges, groups.capacity * m, random);
  expected_array<u32> lower(needles.size());
  expected_array<u32> upper(needles.size());
  for (std::size_t g = 0; g < groups.in.size(); ++g) {
    const key_vector own = sorted_keys(type, groups.in[g].of(keys), order);
    for (std::size_t i = 0; i < own.size(); ++i) keys[groups.in[g][i]] = own[i];
    for (std::size_t i = 0; i < m; ++i) {
      const std::size_t place = groups.dense(g, m)[i];
      if (!own.empty() && random.one_in(2)) needles[place] = random.pick(own);
      const auto found = std::equal_range(own.begin(), own.end(), needles[place],
                                          [&](u128 a, u128 b) { return comes_before(type, a, b, order); });
      lower[place] = static_cast<u32>(found.first - own.begin());
      upper[place] = static_cast<u32>(found.second - own.begin());
    }
  }
  const device_array<Key> sorted(typed_keys<Key>(keys));
  const device_array<Key> sought(typed_keys<Key>(needles));
  submit_call(random, [&](const call_options& how) {
    return lower_bound(sorted.data(), dense_shape(groups, m), sought.data(), lower.data(), m, with_order(order, how));
  });
  submit_call(random, [&](const call_options& how) {
    return upper_bound(sorted.data(), dense_shape(groups, m), sought.data(), upper.data(), m, with_order(order, how));
  });
  EXPECT_TRUE(lower.is_met()) << groups;
  EXPECT_TRUE(upper.is_met()) << groups;
}

template <class Key, class Shape>
void expect_finds_runs(const Shape& array, random_source& random) {
  constexpr key_type type = key_type_of<Key>();
  const radix_order order = some_order(type.bits, random);
  const key_vector keys =
      sorted_keys(type, make_keys(type, random.pick(all_distributions), array.in_size, random), order);
  const std::vector<Key> typed = typed_keys<Key>(keys);
  expected_array<Key> unique(keys.size());
  expected_array<u32> offsets(keys.size() + 1);
  expected_array<i64> count(1);
  std::size_t runs = 0;
  for (std::size_t i = 0; i < array.in[0].length; ++i) {
    if (i != 0 && !comes_before(type, keys[i - 1], keys[i], order)) continue;
    unique[runs] = typed[i];
    offsets[runs++] = static_cast<u32>(i);
  }
  offsets[runs] = static_cast<u32>(array.in[0].length);
  count[0] = static_cast<i64>(runs);
  const device_array<Key> in(typed);
  submit_call(random, [&](const call_options& how) {
    return find_runs(in.data(), unique.data(), offsets.data(), count.data(), array.shape(), with_order(order, how));
  });
  EXPECT_TRUE(unique.is_met()) << array;
  EXPECT_TRUE(offsets.is_met()) << array;
  EXPECT_TRUE(count.is_met()) << array;
}

}  // namespace wavesort::test
