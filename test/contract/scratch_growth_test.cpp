// Scratch that is sized for the largest call serves every smaller one, so it never falls as any one argument grows.
// These lay it out as the public functions do, but without their kernels, which would take minutes to compile.
#include <gtest/gtest.h>

#include <functional>
#include <wavesort/wavesort.hpp>

#include "support/instances/radix_instance.hpp"

namespace wavesort::test::growth {
namespace {

using numbers = std::vector<u64>;

struct argument {
  const char* name;
  numbers swept;  ///< ascending
  numbers held;   ///< while another argument is swept
};

/// It is swept by steps of 5%, and round each number of one or two bits, where the library's limits lie.
argument size(const char* name) {
  numbers swept;
  for (u64 n = 0; n < detail::max_count; n += 1 + n / 20) swept.push_back(n);
  for (u64 power = 16; power < detail::max_count; power *= 2) {
    for (const u64 n : {power, power + power / 4, power + power / 2}) swept.insert(swept.end(), {n - 1, n, n + 1});
  }
  std::sort(swept.begin(), swept.end());
  return {name, swept, {1, 33, 200, 3000, 131'072, 30'000'000}};
}

argument choice(const char* name, const numbers& values) { return {name, values, values}; }

using arguments = std::vector<argument>;
/// Zero for a call that is refused.
using size_function = std::function<std::size_t(const u64*)>;

/// Sweeps the argument `swept`, for every combination of the held values of the others from `next` on.
testing::AssertionResult never_falls_in(const arguments& all, const size_function& size_of, std::size_t swept,
                                        numbers values, std::size_t next = 0) {
  if (next != all.size()) {
    for (const u64 value : next == swept ? numbers{0} : all[next].held) {
      values[next] = value;
      if (auto result = never_falls_in(all, size_of, swept, values, next + 1); !result) return result;
    }
    return testing::AssertionSuccess();
  }
  std::size_t before = 0;
  for (const u64 value : all[swept].swept) {
    values[swept] = value;
    const std::size_t bytes = size_of(values.data());
    if (bytes != 0 && bytes < before) {
      auto failure = testing::AssertionFailure()
                     << before << " bytes fall to " << bytes << " as " << all[swept].name << " grows, at";
      for (std::size_t i = 0; i < all.size(); ++i) failure << ' ' << all[i].name << " = " << values[i];
      return failure;
    }
    before = std::max(before, bytes);
  }
  return testing::AssertionSuccess();
}

void expect_never_falls(const arguments& all, const size_function& size_of) {
  numbers least;
  for (const argument& each : all) least.push_back(each.held[0]);
  ASSERT_NE(size_of(least.data()), 0U) << last_error_message();
  for (std::size_t i = 0; i < all.size(); ++i) EXPECT_TRUE(never_falls_in(all, size_of, i, least));
}

const i64* const no_integers = nullptr;

// Each kind of shape names its arguments, and is made from them.
struct as_array {
  static arguments names() { return {size("n")}; }
  static u64 of(const u64* given) { return given[0]; }
};
struct as_counted {
  static arguments names() { return {size("capacity")}; }
  static device_count of(const u64* given) { return {no_integers, given[0]}; }
};
struct as_rows {
  static arguments names() { return {size("count"), size("length"), choice("padding", {0, 1000})}; }
  static rows of(const u64* given) { return {given[0], given[1], given[1] + given[2]}; }
};
struct as_axis {
  static arguments names() { return {choice("outer", {1, 2, 700}), size("length"), size("inner")}; }
  static axis of(const u64* given) { return {given[0], given[1], given[2]}; }
};
struct as_ragged {
  static arguments names() { return {size("count"), size("stride")}; }
  static ragged_rows of(const u64* given) { return {given[0], given[1], no_integers}; }
};
struct as_segments {
  static arguments names() { return {size("n"), size("segments")}; }
  static auto of(const u64* given) { return segments{given[0], given[1], no_integers, no_integers}; }
};
struct as_counted_segments {
  static arguments names() { return {size("n"), size("capacity")}; }
  static auto of(const u64* given) {
    return segments{given[0], device_count{no_integers, given[1]}, no_integers, no_integers};
  }
};

/// `size_of(shape, own)` gets the values of the function's `own` arguments.
template <class... Shapes, class SizeOf>
void expect_never_falls_for(const char* function, const arguments& own, SizeOf size_of) {
  SCOPED_TRACE(function);
  const auto in_shape = [&]<class Shape>(Shape /*kind*/) {
    arguments all = own;
    for (const argument& each : Shape::names()) all.push_back(each);
    expect_never_falls(all, [&](const u64* given) { return size_of(Shape::of(given + own.size()), given); });
  };
  (in_shape(Shapes{}), ...);
}

template <class SizeOf>
void expect_never_falls_in_any_shape(const char* function, const arguments& own, SizeOf size_of) {
  expect_never_falls_for<as_array, as_counted, as_rows, as_ragged, as_axis, as_segments, as_counted_segments>(
      function, own, size_of);
}

using detail::groups_of;
using detail::scratch_of;

template <class T>
T* const none = nullptr;

template <class T>
auto in_and_out() {
  return detail::keys_of(none<T>, none<T>);
}

struct never_waiting : default_config {
  static constexpr auto algorithm = radix_algorithm::lsd_multi_level;
};

TEST(ScratchGrowth, OfRadixSorts) {
  const arguments bits{choice("bits", {0, 1, 8, 9, 17, 32})};
  expect_never_falls_in_any_shape("sort_keys", bits, [](const auto& shape, const u64* own) {
    return scratch_bytes<u32>(shape, {.end_bit = own[0]});
  });
  expect_never_falls_in_any_shape("sort_pairs", bits, [](const auto& shape, const u64* own) {
    return scratch_bytes<u64, payload<32, 16>>(shape, {.begin_bit = 64 - 2 * own[0]});
  });
  expect_never_falls_in_any_shape(
      "argsort", {}, [](const auto& shape, const u64* /*own*/) { return argsort_scratch_bytes<float, i64>(shape); });
  expect_never_falls_for<as_array, as_counted>("lsd_multi_level", bits, [](const auto& shape, const u64* own) {
    return scratch_bytes<u32, u32, never_waiting>(shape, {.end_bit = own[0]});
  });
  expect_never_falls_for<as_array, as_segments>("double buffers", bits, [](const auto& shape, const u64* own) {
    const detail::in_out<const u32*, u32*, true> keys{{"keys", nullptr}, {"keys", nullptr}};
    return scratch_of(detail::radix_sort<default_config>{{.end_bit = static_cast<unsigned>(own[0])}}, groups_of(shape),
                      keys, detail::keys_only{});
  });
}

template <class Config, bool PerGroup = false, class Keys, class Indices>
std::size_t top_k_size(const auto& shape, const u64* own, const Keys& keys, const Indices& indices) {
  const detail::head_selection<Config, PerGroup> head{{{}, {{own[0], {}}, own[1] != 0}}};
  return scratch_of(head, groups_of(shape), keys, indices);
}

TEST(ScratchGrowth, OfTopK) {
  const arguments own{size("k"), choice("sorted", {0, 1})};
  expect_never_falls_in_any_shape("only indices", own, [&](const auto& shape, const u64* given) {
    return top_k_size<default_config>(shape, given, detail::keys_of(none<float>), detail::positions_in(none<i64>));
  });
  expect_never_falls_for<as_array, as_rows, as_segments>("both", own, [&](const auto& shape, const u64* given) {
    return top_k_size<default_config>(shape, given, in_and_out<u16>(), detail::positions_in(none<u32>));
  });
  expect_never_falls_for<as_array, as_rows, as_segments>("only keys", own, [&](const auto& shape, const u64* given) {
    return top_k_size<tiny_config>(shape, given, in_and_out<u64>(), detail::keys_only{});
  });
  expect_never_falls_for<as_rows, as_ragged>("per_group", own, [&](const auto& shape, const u64* given) {
    return top_k_size<default_config, true>(shape, given, in_and_out<u16>(), detail::positions_in(none<u32>));
  });
}

TEST(ScratchGrowth, OfTopP) {
  expect_never_falls_in_any_shape("top_p", {}, [](const auto& shape, const u64* /*own*/) {
    const auto left_out = detail::group_argument_of("", nullptr);
    return scratch_of(detail::top_p_for<default_config>(0.5), groups_of(shape), in_and_out<float>(), left_out,
                      left_out);
  });
}

TEST(ScratchGrowth, OfSelectNth) {
  const auto size_for = [](const auto& shape, const detail::rank_request& asked) {
    return scratch_of(detail::rank_selection<default_config>{{{}, asked}}, groups_of(shape),
                      detail::keys_of(none<float>), detail::positions_in(none<i64>));
  };
  expect_never_falls_in_any_shape("rank", {size("rank")}, [&](const auto& shape, const u64* own) {
    return size_for(shape, detail::rank_request_for(own[0]));
  });
  expect_never_falls_in_any_shape("quantile", {choice("eighths", {0, 4, 8})}, [&](const auto& shape, const u64* own) {
    return size_for(shape, detail::rank_request_for(quantile{static_cast<double>(own[0]) / 8}));
  });
}

TEST(ScratchGrowth, OfScansAndReduce) {
  expect_never_falls_in_any_shape("integers", {}, [](const auto& shape, const u64* /*own*/) {
    return scratch_of(detail::scan_operation<default_config, u32, plus<>>{}, groups_of(shape), in_and_out<u32>());
  });
  expect_never_falls_in_any_shape("floats", {}, [](const auto& shape, const u64* /*own*/) {
    return scratch_of(detail::scan_operation<default_config, double, plus<>>{}, groups_of(shape), in_and_out<double>());
  });
  expect_never_falls_in_any_shape("reduce", {}, [](const auto& shape, const u64* /*own*/) {
    return scratch_of(detail::scan_from<default_config, float*, float*, true>(0, plus<>{}, false), groups_of(shape),
                      in_and_out<float>());
  });
}

TEST(ScratchGrowth, OfSortsByAComparatorAndMerges) {
  const detail::by_comparator<tiny_config, less<>> by_less{};
  expect_never_falls_in_any_shape("argsort_by", {}, [&](const auto& shape, const u64* /*own*/) {
    return scratch_of(by_less, detail::compared_groups(shape), detail::keys_of(none<u32>),
                      detail::positions_in(none<u32>));
  });
  expect_never_falls({size("n_a"), size("n_b")}, [&](const u64* given) {
    return scratch_of(by_less, detail::two_inputs(given[0], given[1]),
                      detail::merge_arrays_of({"a", "b", "out"}, none<u32>, none<u32>, none<u32>), detail::keys_only{});
  });
}

TEST(ScratchGrowth, OfTablesAndRuns) {
  const column columns[]{none<u8>, none<double>, {none<char>, no_integers}, none<i128>};
  const arguments count{choice("columns", {0, 1, 2, 3, 4})};
  const auto first = [&](u64 some) { return detail::by_columns<default_config, column>{{std::span(columns, some)}}; };
  const auto indices = detail::table_indices_of(none<i64>);
  const auto runs = detail::run_outputs_of(none<i64>, none<i64>);
  expect_never_falls_for<as_array, as_counted, as_segments, as_counted_segments>(
      "argsort_columns", count,
      [&](const auto& shape, const u64* own) { return scratch_of(first(own[0]), groups_of(shape), indices); });
  expect_never_falls_for<as_array, as_counted>("group_columns", count, [&](const auto& shape, const u64* own) {
    return scratch_of(first(own[0]), groups_of(shape), indices, runs);
  });
  expect_never_falls_for<as_array, as_counted, as_ragged, as_segments>(
      "top_k_columns", {choice("k", {0, 1, 100, 100'000})}, [&](const auto& shape, const u64* own) {
        return scratch_of(detail::top_by_columns<default_config, column>{{columns}, own[0]}, groups_of(shape),
                          detail::top_indices<i64*>{{}, own[0]});
      });
  expect_never_falls_in_any_shape("group_ids", {}, [](const auto& shape, const u64* /*own*/) {
    const detail::group_numbering<i64*> ids{};
    return scratch_of(ids, groups_of(shape), ids);
  });
  expect_never_falls_for<as_array, as_counted>("find_runs", {}, [&](const auto& shape, const u64* /*own*/) {
    return scratch_of(detail::run_finding<default_config>{}, groups_of(shape), detail::run_keys_of(none<u32>, nullptr),
                      runs);
  });
}

template <detail::indexed_move Move>
std::size_t move_size(const auto& shape, u64 k) {
  const detail::indexed_items<Move, const u32*, const u32*, u32*> items{{}, {}, {}, k};
  return scratch_of(items, groups_of(shape), items);
}

TEST(ScratchGrowth, OfGathersAndSearches) {
  using detail::indexed_move;
  expect_never_falls_in_any_shape(
      "gather", {}, [](const auto& shape, const u64* /*own*/) { return move_size<indexed_move::gather>(shape, 0); });
  expect_never_falls_in_any_shape(
      "scatter", {}, [](const auto& shape, const u64* /*own*/) { return move_size<indexed_move::scatter>(shape, 0); });
  expect_never_falls_in_any_shape("gather of k", {size("k")}, [](const auto& shape, const u64* own) {
    return move_size<indexed_move::gather_heads>(shape, own[0]);
  });
  expect_never_falls_in_any_shape("bounds", {size("m")}, [](const auto& shape, const u64* own) {
    const detail::bound_search<const u32*, const u32*, i64*> search{{}, {}, {}, own[0], {}, false};
    return scratch_of(search, groups_of(shape), search);
  });
  expect_never_falls_for<as_array, as_counted>("key_offsets", {size("m")}, [](const auto& shape, const u64* own) {
    const detail::offset_search<const u32*, i64*> search{{}, {}, own[0], {}};
    return scratch_of(search, groups_of(shape), search);
  });
}

}  // namespace
}  // namespace wavesort::test::growth
