// Binary searches of sorted keys: `lower_bound`, `upper_bound` and `key_offsets`, as operations for call/call.hpp. Each
// thread makes one search. A *needle* is a key that is searched for.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/call/key_checks.hpp>
#include <wavesort/core/key_order.hpp>
#include <wavesort/groups/each_position.hpp>
#include <wavesort/tuning/table.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Some consecutive keys of a group.
struct key_range {
  u64 first;
  u64 length;
};

/// Counts the keys of a group before the first for which `is_past` holds. It holds for none before `range`, and for all
/// after it. When the keys are in cache, arithmetic limits the speed of a search, so it uses 32-bit indices where it
/// can.
template <class Keys, class Span, class Predicate>
WAVESORT_DEVICE u64 keys_before(Keys& keys, Span group, key_range range, Predicate is_past) {
  group.in = static_cast<u64>(in_position(group, range.first));
  const auto holds = [&](u64 i) { return is_past(static_cast<element_of<Keys>>(keys[in_position(group, i)])); };
  if (range.length > ~u32{0}) return range.first + first_where<2>(u64{0}, range.length, holds);
  return range.first + first_where<2>(u32{0}, static_cast<u32>(range.length), holds);
}

/// A visitor that searches for one needle.
template <class Order, class Keys, class Needles, class Positions>
struct find_needle {
  using key = element_of<Keys>;
  using code = typename Order::code;

  Order order;
  mutable Keys keys;
  mutable Needles needles;
  mutable Positions positions;
  u64 width;
  bool is_upper;

  [[nodiscard]] WAVESORT_DEVICE code code_of(const key& each) const { return order(copy_bits<bits_of<key>>(each)); }

  WAVESORT_DEVICE void operator()(const auto& group, u64 index) const {
    search(group, index, [&](code /*last*/) { return key_range{0, group.length}; });
  }

  /// `range_for(last)` returns the keys to search: all keys before them have codes up to `last`, and all keys after
  /// them have greater codes.
  WAVESORT_DEVICE void search(const auto& group, u64 index, auto range_for) const {
    const std::ptrdiff_t at = dense_position(group, width, index);
    const code needle = code_of(static_cast<key>(needles[at]));
    // The lower bound of a code is the upper bound of that code minus one.
    const auto last = static_cast<code>(is_upper ? needle : needle - 1);
    const key_range range = range_for(last);
    const u64 position = keys_before(keys, group, range, [&](const key& probed) { return code_of(probed) > last; });
    positions[at] = static_cast<element_of<Positions>>(!is_upper && needle == 0 ? 0 : position);
  }
};

/// For groups with many needles. A block first copies evenly spaced keys to an *index* in shared memory, which takes
/// the place of the first probes of all its searches. In device memory each lane's probe would be a separate access.
/// The index is a binary tree in breadth-first order, because in sorted order the probes would share a bank.
template <class Spans, class Find>
struct indexed_search_kernel {
  using code = typename Find::code;
  static constexpr tile_shape block = indexed_search_shape(sizeof(code));

  Spans spans;
  Find find;
  u32 blocks_per_group;
  unsigned max_index_bits;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = block;

    struct storage {
      code tree[1U << search_index_bits(sizeof(code))];  ///< from entry 1; the children of i are 2i and 2i + 1
    };

    static WAVESORT_DEVICE void run(const indexed_search_kernel& self, storage& shared) {
      const u32 part = blockIdx.x % self.blocks_per_group;
      WAVESORT_NO_UNROLL
      for (u64 number = blockIdx.x / self.blocks_per_group; number < self.spans.count.count();
           number += gridDim.x / self.blocks_per_group) {
        group_span group{};
        if (self.spans.find(number, part == 0 && threadIdx.x == 0, group)) search(self, group, part, shared);
        __syncthreads();
      }
    }

    static WAVESORT_DEVICE void search(const indexed_search_kernel& self, const group_span& group, u32 part,
                                       storage& shared) {
      const Find& find = self.find;
      // The tree's leaves divide the `length + 1` possible results evenly.
      const unsigned bits = lesser(bit_length(group.length + 1) - 1, self.max_index_bits);
      const auto first_result = [&](u32 leaf) { return leaf * (group.length + 1) >> bits; };
      WAVESORT_NO_UNROLL
      for (u32 node = threadIdx.x + 1; node < 1U << bits; node += shape.threads) {
        const u32 first_right_leaf = ((2 * node + 1) << (bits - bit_length(node))) - (1U << bits);
        shared.tree[node] = find.code_of(
            static_cast<typename Find::key>(find.keys[in_position(group, first_result(first_right_leaf) - 1)]));
      }
      __syncthreads();

      const auto range_for = [&](code last) {
        u32 node = 1;
        WAVESORT_NO_UNROLL
        while (node < 1U << bits) node = 2 * node + (shared.tree[node] <= last ? 1 : 0);
        const u32 leaf = node - (1U << bits);
        return key_range{first_result(leaf), first_result(leaf + 1) - 1 - first_result(leaf)};
      };
      WAVESORT_NO_UNROLL
      for (u64 i = part * shape.threads + threadIdx.x; i < find.width; i += self.blocks_per_group * shape.threads)
        find.search(group, i, range_for);
    }
  };
};

template <class Groups, class Find>
void search_needles(launcher& gpu, const Groups& groups, const Find& find) {
  if constexpr (!std::same_as<Groups, axis_lines>) {
    using kernel = indexed_search_kernel<decltype(spans_of(gpu, groups)), Find>;
    if (find.width >= kernel::block.threads) {
      const u64 resident = gpu.resident_blocks<kernel>();
      const u64 per_group =
          lesser(ceil_div(find.width, kernel::block.threads), larger(resident / groups.max_groups(), 1));
      const auto bits = static_cast<unsigned>(std::bit_width(find.width / per_group / needles_per_index_entry)) - 1;
      gpu.launch("search", lesser(groups.max_groups(), launcher::max_blocks / per_group) * per_group,
                 kernel{spans_of(gpu, groups), find, static_cast<u32>(per_group),
                        lesser(bits, search_index_bits(sizeof(typename Find::code)))});
      return;
    }
  }
  detail::for_each_position(gpu, "search", groups, {find.width, {}}, find);
}

/// `lower_bound` and `upper_bound`, with `width` needles per group. Serves as both the arrays and the operation.
template <class Keys, class Needles, class Positions>
struct bound_search {
  array_argument<Keys> keys;
  array_argument<Needles> needles;
  array_argument<Positions> positions;
  u64 width;
  radix_order order;
  bool is_upper;

  template <class... Arguments>
  static constexpr bool accepts() {
    constexpr bool alike = std::same_as<element_of<Keys>, element_of<Needles>>;
    static_assert(alike, "wavesort: the needles must have the type of the keys");
    return alike && types_are_sortable<in_out<Keys, element_of<Keys>*>, keys_only>();
  }

  [[nodiscard]] hipError_t check(const auto& groups, const auto& /*self*/) const {
    hipError_t error = check_counts({{"m", width}});
    if (error == hipSuccess) error = check_dense_output(groups, width);
    if (error == hipSuccess) error = check_order(order, key_bits<element_of<Keys>>);
    return error != hipSuccess ? error : groups.check_indices();
  }

  [[nodiscard]] bool is_empty(const auto& groups) const { return groups.max_groups() * width == 0; }

  [[nodiscard]] memory_uses uses(const auto& groups) const {
    const footprint dense{groups.max_groups() * width};
    return {keys.use(groups.read()), needles.use(dense), positions.use(dense, access::write)};
  }

  [[nodiscard]] auto plan(scratch_layout& /*layout*/, const auto& groups, const auto& /*self*/) const {
    auto key_order = make_key_order<element_of<Keys>>(order);
    const find_needle<decltype(key_order), Keys, Needles, Positions> find{key_order,       keys.items, needles.items,
                                                                          positions.items, width,      is_upper};
    return [=](auto& gpu) { detail::search_needles(gpu, groups, find); };
  }
};

template <config /*Config*/, class Groups, indexable Keys, indexable Needles, offset_range Positions>
[[nodiscard]] static hipError_t search_bounds(const call_context& how, radix_order order, bool is_upper, Keys sorted,
                                              const Groups& groups, Needles needles, Positions positions, any_count m) {
  const auto found = output_argument("positions", positions);
  const bound_search<input_range<Keys>, input_range<Needles>, decltype(found.items)> search{
      input_argument("sorted", sorted), input_argument("needles", needles), found, m.value, order, is_upper};
  return detail::call(how, search, indexed_by<element_of<Positions>>(groups, true), search);
}

/// A visitor that finds the position of the first key whose bit range is at least `number`.
template <class Keys, class Offsets>
struct find_key_offset {
  using key = element_of<Keys>;
  using bits = unsigned_of_size<sizeof(key)>;

  mutable Keys keys;
  mutable Offsets offsets;
  unsigned shift;
  bits mask;
  bits sign;  ///< the sign bit if the bit range includes it, or else zero. A negative key is below every number

  WAVESORT_DEVICE void operator()(const group_span& group, u64 number) const {
    const u64 position = keys_before(keys, group, {0, group.length}, [&](key probed) {
      const auto key_value = static_cast<bits>(probed);
      return (key_value & sign) == 0 && static_cast<bits>(key_value >> shift & mask) >= number;
    });
    offsets[static_cast<std::ptrdiff_t>(number)] = static_cast<element_of<Offsets>>(position);
  }
};

/// `key_offsets`, which searches for each integer from 0 to `numbers`. Serves as both the arrays and the operation.
template <class Keys, class Offsets>
struct offset_search {
  using key = element_of<Keys>;

  array_argument<Keys> keys;
  array_argument<Offsets> offsets;
  u64 numbers;
  radix_order order;

  template <class... Arguments>
  static constexpr bool accepts() {
    static_assert(integer_key<key>, "wavesort: key_offsets takes integer keys");
    return integer_key<key>;
  }

  [[nodiscard]] hipError_t check(const whole_array& array, const auto& /*self*/) const {
    if (order.descending) return fail(hipErrorInvalidValue, "descending is set, but key_offsets takes ascending keys");
    hipError_t error = check_counts({{"m", numbers}});
    if (error == hipSuccess) error = check_order(order, bits_in<key>);
    return error != hipSuccess ? error : array.check_indices();
  }

  static bool is_empty(const whole_array& /*array*/) { return false; }

  [[nodiscard]] memory_uses uses(const whole_array& array) const {
    return {keys.use(array.read()), offsets.use({numbers + 1}, access::write)};
  }

  [[nodiscard]] auto plan(scratch_layout& /*layout*/, const whole_array& array, const auto& /*self*/) const {
    using bits = unsigned_of_size<sizeof(key)>;
    const auto range = make_key_order<key>(order);
    const find_key_offset<Keys, Offsets> find{keys.items, offsets.items, range.begin_bit,
                                              low_bits<bits>(range.end_bit - range.begin_bit),
                                              static_cast<bits>(range.codec.flip & range.in_range)};
    return [=, width = numbers + 1](auto& gpu) { detail::for_each_position(gpu, "search", array, {width, {}}, find); };
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
