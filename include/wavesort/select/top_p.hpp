// `top_p` (nucleus selection), as an operation for call/call.hpp. It finds each group's *cut*: the item, in descending
// order of weight, at which the running sum first reaches the fraction p of the total. This is the radix select of
// `select_nth`, with every item counted as its weight.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/groups/wave_slots.hpp>
#include <wavesort/radix/on_chip/ranked_code.hpp>
#include <wavesort/select/arguments.hpp>
#include <wavesort/select/dense_lines.hpp>
#include <wavesort/select/routing.hpp>
#include <wavesort/select/weights.hpp>
#include <wavesort/warp/bitonic_sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// An output with one item for each group. `Range` is `std::nullptr_t` if the caller has left it out.
template <class Range>
struct group_output {
  mutable Range items;

  template <class T>
  WAVESORT_DEVICE void set([[maybe_unused]] u64 group, [[maybe_unused]] const T& value) const {
    if constexpr (indexable<Range>) items[static_cast<std::ptrdiff_t>(group)] = static_cast<element_of<Range>>(value);
  }
};

/// The agent for small groups: a wave sorts them in its registers, and finds each cut by a prefix sum of the weights.
template <class Query>
struct wave_top_p_agent {
  using code = typename Query::code;
  using order = typename Query::measure;
  struct storage {};
  static constexpr bool needs_numbers = true;
  static constexpr unsigned lane_items = wave_sort_shape.items;

  Query query;

  WAVESORT_DEVICE void prefetch_at(u64 begin, unsigned /*last*/) const {
    query.weights.at(side::input, begin).prefetch_at(0);
  }

  template <class Groups>
  WAVESORT_DEVICE unsigned operator()(u64 origin, Groups groups, unsigned max_groups, storage& /*shared*/) const {
    const wave_slots<lane_items, Groups> layout(groups, max_groups);
    const unsigned group = lesser(layout.own_group(), layout.count - 1);
    const unsigned first = layout.own_position();
    const u64 begin = groups.position_of(origin) + groups.in_input(groups(group).begin);
    const group_span span{groups.number_at(origin) + groups.number_of(group), begin, begin, layout.own_length()};
    const auto weights = query.weights.at(side::input, begin);
    ranked_code<code> sorted[lane_items];
    unrolled<lane_items>([&](unsigned i) {
      sorted[i] = {first + i < span.length ? order{}(weights.get(first + i)) : order::zero, first + i};
    });
    warp_bitonic_sort<ranked_code<code>, wave_size, lane_items>().sort_runs(sorted, lane_items << layout.lane_bits,
                                                                            distinct_less{});

    const unsigned first_lane = lane_id() - first / lane_items;
    const auto scale = query.scale_of(shuffle_item<wave_size>(sorted[0].code(), first_lane), span.number);
    const auto amount_of = [&](unsigned i) {
      return scale.to_common_units(order::units(sorted[i].code()), sorted[i].code());
    };
    u128 own = 0;
    unrolled<lane_items>([&](unsigned i) { own += amount_of(i); });
    u128 inclusive = own;
    WAVESORT_NO_UNROLL
    for (unsigned stride = 1; stride < 1U << layout.lane_bits; stride *= 2) {
      const u128 earlier = shuffle_item_up<wave_size>(inclusive, stride);
      if (lane_id() >= first_lane + stride) inclusive += earlier;
    }
    const u128 total = shuffle_item<wave_size>(inclusive, first_lane + (1U << layout.lane_bits) - 1);

    // This wraps around in the lanes after the cut. If no weight is positive, the first item is the cut.
    u128 skipped = scale.wanted_of(total) - 1 - (inclusive - own);
    unsigned size = total == 0 && first == 0 ? 1 : 0;
    unsigned position = 0;
    unrolled<lane_items>([&](unsigned i) {
      if (skipped < amount_of(i)) size = first + i + 1, position = sorted[i].position();
      skipped -= amount_of(i);
    });
    if (size != 0 && span.length != 0) query.put_cut(span, position, size);
    return layout.count;
  }
};

/// The query (see select/query.hpp) of `top_p`. The total weight is unknown until the first histogram has been made, so
/// the first window has a `wanted` of zero, which `choose` recognises.
template <class Weight, class Weights, class Indices, class Counts, class Number>
struct top_p_query {
  using measure = weight_order<Weight>;
  using code = typename measure::code;
  using window = code_window<code, u64>;
  static constexpr unsigned min_bins = measure::scales;

  Weights weights;  ///< the input holds the weights, and the output receives the weight of each cut
  bool wants_cuts;
  group_output<Indices> indices;
  group_output<Counts> counts;
  top_fraction<Number> p;
  bool marks_missing = true;

  static WAVESORT_HOST_DEVICE constexpr bool writes_head() { return false; }
  static u64 width() { return 1; }
  static bool is_filled_by(u64 length) { return length != 0; }
  static constexpr bool can_mark_missing() { return indexable<Indices> || indexable<Counts>; }
  [[nodiscard]] wave_top_p_agent<top_p_query> wave_agent() const { return {*this}; }

  template <unsigned Items, class Index>
  [[nodiscard]] WAVESORT_DEVICE key_source<typename Weights::view, measure, Index, Items> keys(u64 begin,
                                                                                               Index length) const {
    return {weights.at(side::input, begin), measure{}, length};
  }

  static WAVESORT_DEVICE u64 wanted(const group_span& span) { return span.length; }
  static WAVESORT_DEVICE window first_window(const group_span& /*span*/) { return {0, measure::zero, 0, ~u64{0}}; }

  [[nodiscard]] WAVESORT_DEVICE group_scale<measure, Number> scale_of(code top, u64 group) const {
    return {top, p, group};
  }

  template <class Block>
  WAVESORT_DEVICE window choose(Block& block, const window& within, code_span<code> seen, u64 group) const {
    if (within.wanted != 0) return block.choose(within, seen);
    if (seen.low == measure::zero) return {measure::zero, measure::zero, 1, 1};
    return block.choose(within, seen, scale_of(seen.low, group));
  }

  /// A negative or NaN weight counts as zero, and is written as zero.
  WAVESORT_DEVICE void put_cut(const group_span& span, u64 position, u64 size) const {
    if (wants_cuts) {
      const auto weight = weights.at(side::input, span.in).get(position);
      weights.at(side::output, 0).set(span.number, measure{}(weight) != measure::zero ? weight : decltype(weight){0});
    }
    indices.set(span.number, position);
    counts.set(span.number, size);
  }

  WAVESORT_DEVICE void mark_missing(const group_span& span, u64 first, u32 /*stride*/) const {
    if (!marks_missing || span.length != 0 || first != 0) return;
    indices.set(span.number, ~u64{0});
    counts.set(span.number, u64{0});
  }
};

/// The argument for a `group_output`.
template <class Range>
struct group_argument {
  array_argument<Range> array;

  [[nodiscard]] group_output<Range> output() const { return {array.items}; }
  [[nodiscard]] memory_uses uses(const auto& groups) const { return {array.use({groups.max_groups()}, access::write)}; }
};

template <>
struct group_argument<std::nullptr_t> {
  static group_output<std::nullptr_t> output() { return {nullptr}; }
  static memory_uses uses(const auto& /*groups*/) { return {}; }
};

template <optional_output Range>
auto group_argument_of([[maybe_unused]] const char* name, [[maybe_unused]] Range range) {
  if constexpr (indexable<Range>) {
    const auto array = output_argument(name, range);
    return group_argument<decltype(array.items)>{array};
  } else {
    return group_argument<std::nullptr_t>{};
  }
}

/// The operation of `top_p`. Its arrays are the weights paired with the cuts, the indices of the cuts, and the counts.
template <class Config, class Number>
struct top_p_selection {
  top_fraction<Number> p;
  bool p_is_on_device;

  template <class Groups, class Weights, class... Outputs>
  static constexpr bool accepts() {
    constexpr bool are_floats = float_key<typename Weights::item>;
    static_assert(are_floats, "wavesort: the weights of top_p are floats");
    static_assert(!are_floats || Weights::is_consistent, "wavesort: cuts must be writable and have the weights' type");
    static_assert(Config::small_segment <= max_small_segment, "wavesort: small_segment is at most 256");
    return are_floats && Weights::is_consistent && blocks_may_wait<Config>();
  }

  [[nodiscard]] hipError_t check(const auto& groups, const auto&... /*arrays*/) const {
    hipError_t error = check_fraction("p", p.for_all);
    if (error == hipSuccess) error = check_dense_output(groups, 1);
    return error != hipSuccess ? error : groups.check_indices();
  }

  [[nodiscard]] hipError_t check_memory(const auto& groups, std::span<const memory_uses> others) const {
    const array_argument<const Number*> each{p_is_on_device ? "p" : nullptr, p.for_each};
    return check_against({each.use({groups.max_groups()})}, others);
  }

  /// A call whose groups have no items is not empty, because their counts must still be written.
  [[nodiscard]] static bool is_empty(const auto& groups) { return groups.max_groups() == 0; }

  template <class Groups, class Weights, class Indices, class Counts>
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const Weights& weights,
                          const group_argument<Indices>& indices, const group_argument<Counts>& counts) const {
    if constexpr (std::same_as<Groups, axis_lines>) {
      const dense_lines lines(layout, groups, weights.input);
      return lines.followed_by(plan(layout, as_rows(groups), pair_of(lines.rows(), weights.output), indices, counts));
    } else {
      using weight = typename Weights::item;
      const auto buffers = weights.template buffers<unsigned_of_size<sizeof(weight)>>();
      using query = top_p_query<weight, std::remove_const_t<decltype(buffers)>, Indices, Counts, Number>;
      return plan_cuts<Config>(layout, groups,
                               query{buffers, !weights.output.is_omitted(), indices.output(), counts.output(), p});
    }
  }
};

template <class Config, class Number, class Groups, indexable Weights, optional_output Cuts, optional_output Indices,
          optional_output Counts>
[[nodiscard]] static hipError_t select_top_p(const call_context& context,
                                             const top_p_selection<Config, Number>& operation, Groups groups,
                                             Weights weights, Cuts cuts, Indices indices, Counts counts) {
  static_assert(indexable<Cuts> || indexable<Indices> || indexable<Counts>,
                "wavesort: top_p needs cuts, cut_indices or counts");
  if constexpr (indexable<Indices>) groups = with_missing_index<element_of<Indices>>(groups);
  if constexpr (indexable<Counts>) groups = indexed_by<element_of<Counts>>(groups, true);
  return detail::call(context, operation, groups, detail::selected_keys("weights", weights, "cuts", cuts, 1),
                      detail::group_argument_of("cut_indices", indices), detail::group_argument_of("counts", counts));
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
