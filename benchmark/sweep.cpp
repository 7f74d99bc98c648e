// Every function that takes a shape, over every shape, beside the same call on one flat array of as many items. The
// summary's worst rows are the cliffs. Where the peer can sort or sum the same groups, it is timed too. Other rows of
// the benchmarks compare outputs with the peer's; these check only that the result repeats.
#include <algorithm>
#include <cmath>
#include <string_view>
#include <wavesort/wavesort.hpp>

#include "harness/group_peers.hpp"
#include "harness/one_call.hpp"

namespace bench::sweep {
namespace {

using word = std::uint32_t;
using wavesort::call_options;

template <class T = word>
T* items_in(buffer bytes) {
  return reinterpret_cast<T*>(bytes.data());
}

/// What every call of a row may read and write. Each array has `n` items, and the second output one more.
struct arrays {
  std::size_t n;
  const word* keys;
  const word* repeats;
  const float* weights;
  buffer first;
  buffer second;

  arrays(arena& memory, std::size_t items)
      : n(items),
        keys(items_in(generate(memory, n, sizeof(word), distribution::uniform))),
        repeats(items_in(generate(memory, n, sizeof(word), distribution::zipf))),
        weights(items_in<float>(generate(memory, n, sizeof(float), distribution::normal))),
        first(memory.take(n * sizeof(word))),
        second(memory.take((n + 1) * sizeof(word))) {}
};

/// Makes the call of each function on one shape. A function that does not take the shape has no such member.
template <class Shape>
struct calls {
  arena& memory;
  arrays data;
  Shape shape;
  std::size_t mean;  ///< length of a group
  const char* name;

  word* out = items_in(data.first);
  word* more = items_in(data.second);
  std::size_t k = std::min<std::size_t>(mean, 16);

  // NOLINTBEGIN(bugprone-macro-parentheses): `Options` is a type
#define SWEPT(Options, call) one_call<Options>(name, [=, *this](const Options& how) { return wavesort::call; })
  // NOLINTEND(bugprone-macro-parentheses)
  using options = wavesort::options;
  using top_k_options = wavesort::top_k_options;

  contender sort_keys() { return SWEPT(options, sort_keys(data.keys, out, shape, how)); }
  contender sort_pairs() { return SWEPT(options, sort_pairs(data.keys, out, data.repeats, more, shape, how)); }
  contender argsort() { return SWEPT(options, argsort(data.repeats, out, shape, how)); }
  contender sort_pairs_by() {
    return SWEPT(call_options, sort_pairs_by(data.keys, out, data.repeats, more, shape, wavesort::less<>{}, how));
  }
  contender top_k() { return SWEPT(top_k_options, top_k(data.keys, out, more, shape, k, how)); }
  contender select_nth() {
    return SWEPT(options, select_nth(data.keys, out, more, shape, wavesort::quantile{0.5}, how));
  }
  contender top_p() { return SWEPT(call_options, top_p(data.weights, nullptr, out, more, shape, 0.9, how)); }
  contender inclusive_scan() { return SWEPT(call_options, inclusive_scan(data.keys, out, shape, how)); }
  contender reduce() { return SWEPT(call_options, reduce(data.keys, out, 0U, shape, how)); }
  contender group_ids() { return SWEPT(call_options, group_ids(out, shape, how)); }

  contender gather() {
    const word* const indices = order();
    return SWEPT(call_options, gather(data.repeats, indices, out, shape, how));
  }
  contender scatter() {
    const word* const indices = order();
    return SWEPT(call_options, scatter(data.repeats, indices, out, shape, how));
  }
  contender lower_bound() {
    const word* const haystack = sorted();
    return SWEPT(options, lower_bound(haystack, shape, data.keys, out, mean, how));
  }

  contender argsort_columns()
    requires wavesort::detail::table_shape<Shape>
  {
    return SWEPT(call_options, argsort_columns({data.repeats, data.weights, data.keys}, out, shape, how));
  }
  contender top_k_columns()
    requires wavesort::detail::table_shape<Shape>
  {
    return SWEPT(call_options, top_k_columns({data.repeats, data.weights, data.keys}, out, shape, k, how));
  }
  contender group_columns()
    requires wavesort::detail::array_shape<Shape>
  {
    word* const count = items_in(memory.take(sizeof(word)));
    return SWEPT(call_options, group_columns({data.repeats}, out, more, count, shape, how));
  }
  contender find_runs()
    requires wavesort::detail::array_shape<Shape>
  {
    const word* const runs = sorted();
    word* const count = items_in(memory.take(sizeof(word)));
    return SWEPT(options, find_runs(runs, out, more, count, shape, how));
  }
  contender key_offsets()
    requires wavesort::detail::array_shape<Shape>
  {
    const word* const runs = sorted();
    return SWEPT(options, key_offsets(runs, more, mean, shape, how));
  }
#undef SWEPT

  const word* order() {
    word* const indices = items_in(memory.take(data.n * sizeof(word)));
    check(wavesort::argsort(data.keys, indices, shape), "find an order");
    return indices;
  }
  const word* sorted() {
    word* const keys = items_in(memory.take(data.n * sizeof(word)));
    check(wavesort::sort_keys(data.repeats, keys, shape), "sort the keys");
    return keys;
  }
};

template <class Shape>
struct shaped {
  Shape shape;
  std::size_t groups;
  const int* offsets = nullptr;  ///< of the same groups, for the peer
};

/// The peer's ways to do the job of `function`, if it has any.
template <class Shape>
std::vector<contender> peers_for(arena& memory, std::string_view function, const arrays& data,
                                 const shaped<Shape>& made) {
  if (made.offsets == nullptr) return {};
  word* const out = items_in(data.first);
  if (function == "reduce") return {peer_reduce(data.keys, out, made.groups, made.offsets)};
  if (function == "inclusive_scan") {
    word* const ids = items_in(memory.take(data.n * sizeof(word)));
    check(wavesort::group_ids(ids, made.shape), "number the groups");
    return {peer_scan_by_key(ids, data.keys, out, data.n)};
  }
  const contender_maker sorts = peer_of("segmented/u32_u32");
  if (!function.starts_with("sort_pairs") || sorts == nullptr) return {};
  return sorts({data.keys, out, data.repeats, data.second.data(), static_cast<int>(data.n), 32,
                static_cast<int>(made.groups), made.offsets});
}

/// `make_shape(memory)` gives a `shaped` of `n` items, and `pick(calls)` a contender.
template <class MakeShape, class Pick>
void add_function(const char* function, const std::string& label, std::size_t n, MakeShape make_shape, Pick pick) {
  using shape = decltype(make_shape(std::declval<arena&>()).shape);
  if constexpr (std::invocable<Pick, calls<shape>>) {
    add_row(std::string("sweep/") + function + '/' + label + '/' + size_name(n), [=](arena& memory) {
      const arrays data(memory, n);
      const auto made = make_shape(memory);
      return comparison{.items = n,
                        .outputs = {data.first, data.second},
                        .ours = {pick(calls<shape>{memory, data, made.shape, n / made.groups, "wavesort"})},
                        .peers = {pick(calls<std::size_t>{memory, data, n, n, "one flat array"})},
                        .budget_milliseconds = 5,
                        .compares_peers = false,
                        .others = peers_for(memory, function, data, made)};
    });
  }
}

template <class MakeShape>
void add_shape(const std::string& shape, std::size_t n, MakeShape make_shape) {
#define SWEEP(function) \
  add_function(#function, shape, n, make_shape, [](auto each) -> decltype(each.function()) { return each.function(); })
  SWEEP(sort_keys);
  SWEEP(sort_pairs);
  SWEEP(argsort);
  SWEEP(sort_pairs_by);
  SWEEP(top_k);
  SWEEP(select_nth);
  SWEEP(top_p);
  SWEEP(inclusive_scan);
  SWEEP(reduce);
  SWEEP(group_ids);
  SWEEP(gather);
  SWEEP(scatter);
  SWEEP(lower_bound);
  SWEEP(argsort_columns);
  SWEEP(top_k_columns);
  SWEEP(group_columns);
  SWEEP(find_runs);
  SWEEP(key_offsets);
#undef SWEEP
}

auto segments_at(buffer offsets, std::size_t n) {
  const std::size_t count = offsets.size() / sizeof(int) - 1;
  const int* const first = items_in<int>(offsets);
  const wavesort::segments shape{n, count, first, first + 1};
  return shaped<std::remove_const_t<decltype(shape)>>{shape, count, first};
}

void add_groups_of(std::size_t length, std::size_t most) {
  const std::size_t count = most / length;
  const std::size_t n = count * length;
  const std::string of = "_of_" + size_name(length);
  add_shape("rows" + of, n, [=](arena& memory) {
    return shaped<wavesort::rows>{{count, length}, count, items_in<int>(equal_offsets(memory, count, length))};
  });
  add_shape("ragged" + of, n, [=](arena& memory) {
    const int* const lengths = on_device(memory, std::vector(count, static_cast<int>(length)));
    return shaped<wavesort::ragged_rows>{{count, length, lengths}, count};
  });
  add_shape("segments" + of, n, [=](arena& memory) { return segments_at(equal_offsets(memory, count, length), n); });
  for (const std::size_t inner : {2U, 3U, 64U, 1000U}) {
    const std::size_t outer = count / inner;
    if (outer == 0) continue;
    add_shape("axis" + of + "_by_" + size_name(inner), outer * length * inner,
              [=](arena& /*memory*/) { return shaped<wavesort::axis>{{outer, length, inner}, outer * inner}; });
  }
}

void add_size(std::size_t n) {
  add_shape("device_count", n, [=](arena& memory) {
    return shaped<wavesort::device_count>{{on_device(memory, std::vector{static_cast<int>(n)}), n}, 1};
  });
  add_shape("segments_of_any_length", n, [=](arena& memory) {
    return segments_at(random_offsets(memory, n, [](double u) { return std::pow(1e5, u); }), n);
  });
  for (const std::size_t length : {std::size_t{2}, std::size_t{37}, std::size_t{3000}, n / 1000, n / 3}) {
    if (length <= n) add_groups_of(length, n);
  }
}

const row_group swept_rows("sweep", [] {
  for (const std::size_t n : {std::size_t{1000}, std::size_t{1'000'000}, std::size_t{1} << 27}) add_size(n);
});

}  // namespace
}  // namespace bench::sweep
