// `gather` and `scatter`, as operations for call/call.hpp. A thread moves one item, by an index that counts from the
// start of the item's group.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/groups/each_position.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

enum class indexed_move : u8 {
  gather,
  scatter,
  gather_heads,  ///< by `width` indices per group, as top-k writes them. An index with all bits set is skipped
};

template <indexed_move Move, class Input, class Indices, class Output>
struct move_by_index {
  mutable Input input;
  mutable Indices indices;
  mutable Output output;
  u64 width;
  fault_reporter faults;

  WAVESORT_DEVICE void operator()(const auto& group, u64 i) const {
    using index_type = element_of<Indices>;
    constexpr bool scatters = Move == indexed_move::scatter;
    // The indices have the layout of the array that is accessed in order: a scatter's input, or a gather's output.
    const std::ptrdiff_t sequential = Move == indexed_move::gather_heads ? dense_position(group, width, i)
                                      : scatters                         ? in_position(group, i)
                                                                         : out_position(group, i);
    const auto index = static_cast<index_type>(indices[sequential]);
    if (Move == indexed_move::gather_heads && index == static_cast<index_type>(-1)) return;
    const i64 position = saturated(index);
    if (static_cast<u64>(position) >= group.length) {
      faults.report({fault::bad_index, static_cast<u64>(sequential), position, group.length});
      return;
    }
    const auto indexed =
        scatters ? out_position(group, static_cast<u64>(position)) : in_position(group, static_cast<u64>(position));
    output[scatters ? indexed : sequential] = static_cast<element_of<Input>>(input[scatters ? sequential : indexed]);
  }
};

/// Serves as both the arrays and the operation of the call, since the operation has no other arguments.
template <indexed_move Move, class Input, class Indices, class Output>
struct indexed_items {
  array_argument<Input> input;
  array_argument<Indices> indices;
  array_argument<Output> output;
  u64 width = 0;

  template <class... Arguments>
  static constexpr bool accepts() {
    constexpr bool writable = writable_with<Output, element_of<Input>>;
    static_assert(writable, "wavesort: the items of `in` must be assignable to those of `out`");
    return writable;
  }

  [[nodiscard]] hipError_t check(const auto& groups, const auto& /*self*/) const {
    if (Move != indexed_move::gather_heads) return check_output(groups);
    const hipError_t error = check_counts({{"k", width}});
    return error != hipSuccess ? error : check_dense_output(groups, width);
  }

  [[nodiscard]] bool is_empty(const auto& groups) const {
    return Move == indexed_move::gather_heads ? groups.max_groups() * width == 0 : groups.is_empty();
  }

  [[nodiscard]] memory_uses uses(const auto& groups) const {
    const footprint written =
        Move == indexed_move::gather_heads ? footprint{groups.max_groups() * width} : groups.written();
    return {input.use(groups.read()), indices.use(Move == indexed_move::scatter ? groups.read() : written),
            output.use(written, access::write)};
  }

  template <class Groups>
  [[nodiscard]] auto plan([[maybe_unused]] scratch_layout& layout, const Groups& groups, const auto& /*self*/) const {
    const auto visitor = [*this](launcher& gpu) {
      return move_by_index<Move, Input, Indices, Output>{input.items, indices.items, output.items, width, gpu.faults()};
    };
    if constexpr (Move == indexed_move::gather_heads) {
      return [=, k = width](auto& gpu) { detail::for_each_position(gpu, "gather", groups, {k, {}}, visitor(gpu)); };
    } else {
      return [visitor, items = item_visits<Groups>(layout, groups)](auto& gpu) {
        items.run(gpu, Move == indexed_move::scatter ? "scatter" : "gather", visitor(gpu));
      };
    }
  }
};

template <indexed_move Move, class Groups, indexable Input, offset_range Indices, indexable Output>
[[nodiscard]] static hipError_t move_indexed(const call_context& how, const Groups& groups, Input in, Indices indices,
                                             Output out, u64 width = 0) {
  const auto output = output_argument("out", out);
  const indexed_items<Move, input_range<Input>, input_range<Indices>, decltype(output.items)> items{
      input_argument("in", in), input_argument("indices", indices), output, width};
  return detail::call(how, items, groups, items);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
