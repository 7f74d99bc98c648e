// The in-place sort of one array, with scratch of an eighth of the data. It is a multiway merge sort of a few *chunks*,
// whose output is produced in fixed-size *pages*:
//
//     sort      the ordinary radix sort turns each chunk into a sorted run                radix/sort.hpp
//     split     finds the slice of every run that belongs in each page of the output      splits.hpp
//
// Then, for each chunk from the first:
//
//     evict     moves the unmerged items that the chunk still holds to free memory        pages.hpp
//     merge     fills the chunk with its part of the output, which frees as much again    merge.hpp
//
// So apart from the radix sort, it moves the data at most twice, whatever the keys are. In those phases no block waits
// for another, and the launches depend only on `n`.
#pragma once

#include <wavesort/radix/low_memory/merge.hpp>
#include <wavesort/radix/low_memory/splits.hpp>
#include <wavesort/radix/operation.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The items of an iterator from `first` on. An iterator need have nothing but a subscript.
template <class Range>
struct offset_iterator {
  using value_type = element_of<Range>;

  mutable Range range;
  u64 first;

  WAVESORT_DEVICE reference_of<Range> operator[](std::ptrdiff_t i) const {
    return range[static_cast<std::ptrdiff_t>(first) + i];
  }
};

/// Keys or values that are sorted in place.
template <indexable Range>
auto in_place(const char* name, Range range) {
  return pair_of(input_argument(name, range), output_argument(name, range));
}

/// The keys or values from position `first` on.
template <class Arrays>
auto chunk_from(const Arrays& arrays, [[maybe_unused]] u64 first) {
  if constexpr (std::same_as<Arrays, keys_only>) {
    return arrays;
  } else if constexpr (Arrays::has_pointers) {
    return detail::in_place(arrays.output.name, arrays.output.items + first);
  } else {
    using range = decltype(arrays.output.items);
    return detail::in_place(arrays.output.name, offset_iterator<range>{arrays.output.items, first});
  }
}

/// The buffers by which the merge moves the values. Several threads normally share the pieces of one value, but a proxy
/// reference can only be assigned whole, so its value is a single piece.
template <class Values>
auto paged_values(const Values& values) {
  using value = typename Values::item;
  if constexpr (std::same_as<Values, keys_only>) {
    return no_buffers{};
  } else if constexpr (std::is_lvalue_reference_v<reference_of<decltype(values.output.items)>>) {
    return values.template buffers<piece_of<value>>();
  } else {
    return values.template buffers<bits_of<value>>();
  }
}

/// The plan for the phases after the chunks are sorted. The constructor reserves its scratch.
template <class Config, class Order, class Keys, class Values>
class chunk_merge {
  static constexpr std::size_t key_bytes = sizeof(typename Keys::piece);
  static constexpr std::size_t piece_bytes = sizeof(typename Values::piece);
  static constexpr tile_shape shape =
      page_merge_shape(larger(key_bytes, stages_values<Values> ? piece_bytes : 0), Config::tile);
  using page_merger = merge_pages_kernel<Order, Keys, Values, shape_setting<shape.threads, shape.items, shape.blocks>>;

 public:
  static constexpr u64 item_bytes = key_bytes + piece_bytes * Values::pieces;

  chunk_merge(scratch_layout& layout, Order order, Keys keys, Values values, u64 n, unsigned chunks,
              const low_memory_settings& settings)
      : order_(order),
        keys_(keys),
        values_(values),
        table_(layout, n, page_bits(settings.largest_page_bytes), chunks),
        max_blocks_(settings.max_blocks) {
    take_spare(layout, keys_, values_, table_.spare_frames << table_.page_bits);
  }

  [[nodiscard]] const page_table& table() const { return table_; }

  void run(auto& gpu) const {
    const whole_array array(table_.n);
    gpu.launch("split the runs", lesser(ceil_div(table_.pages + 1, page_split_shape.threads), max_blocks_),
               split_runs_kernel<Order, Keys>{order_, keys_, table_});
    for_each_position(gpu, "reset the page table", array, {table_.frames(), {}}, reset_frame{table_});
    for (unsigned chunk = 0; chunk < table_.runs; ++chunk) {
      const u64 first = table_.first_page(chunk);
      const u64 blocks = lesser(table_.first_page(chunk + 1) - first, max_blocks_);
      for_each_position(gpu, "list frames", array, {table_.frames() - first, {}}, list_frame{table_, chunk});
      gpu.launch("evict pages", blocks, evict_pages_kernel<Keys, Values>{keys_, values_, table_, chunk});
      gpu.launch("merge pages", blocks, page_merger{order_, keys_, values_, table_, chunk});
    }
  }

 private:
  static unsigned page_bits(u64 page_bytes) {
    const u64 max_items = lesser(page_bytes / item_bytes, longest_merged_page(shape));
    return static_cast<unsigned>(std::bit_width(max_items / 2));
  }

  Order order_;
  Keys keys_;
  Values values_;
  page_table table_;
  u64 max_blocks_;
};

/// The low-memory sort as an operation for call/call.hpp.
template <class Config>
struct low_memory_sort {
  radix_sort<Config> sort;
  low_memory_settings settings = low_memory_settings_of<Config>;

  template <class Groups, class Keys, class Values>
  static constexpr bool accepts() {
    return radix_sort<Config>::template accepts<Groups, Keys, Values>();
  }

  [[nodiscard]] hipError_t check(const whole_array& array, const auto& keys, const auto& values) const {
    return sort.check(array, keys, values);
  }

  /// The sorts of the chunks are over before the merge begins, so they share its scratch. One chunk needs no merge.
  template <class Keys, class Values>
  [[nodiscard]] auto lay_out(scratch_layout& layout, u64 n, unsigned chunks, const Keys& keys,
                             const Values& values) const {
    auto order = sort.template order_of_keys<Keys>();
    auto key_buffers = keys.template buffers<bits_of<typename Keys::item>>();
    auto value_buffers = detail::paged_values(values);
    scratch_layout merging = layout;
    const chunk_merge<Config, decltype(order), decltype(key_buffers), decltype(value_buffers)> merge(
        merging, order, key_buffers, value_buffers, n, chunks, settings);
    static_cast<void>(sort.plan(layout, whole_array(merge.table().chunk_begin(1)), detail::chunk_from(keys, 0),
                                detail::chunk_from(values, 0)));
    if (chunks > 1) layout.overlay(merging);
    return merge;
  }

  /// Uses the fewest chunks whose scratch is within the limit. With several chunks it requests the whole limit.
  /// Otherwise the scratch size would drop wherever a longer array needs one more chunk.
  template <class Keys, class Values>
  [[nodiscard]] auto plan(scratch_layout& layout, const whole_array& array, const Keys& keys,
                          const Values& values) const {
    constexpr u64 alignment = scratch_layout::alignment;
    const u64 n = array.items();
    const auto bytes_for = [&](unsigned chunks) {
      scratch_layout measured(nullptr);
      static_cast<void>(lay_out(measured, n, chunks, keys, values));
      return u64{measured.bytes()};
    };
    constexpr u64 item_bytes = decltype(lay_out(layout, n, 1, keys, values))::item_bytes;
    const u64 promised = (n * item_bytes / 8 + settings.fixed_bytes) / alignment * alignment;
    const u64 limit = larger(promised, bytes_for(settings.max_chunks));
    unsigned chunks = settings.min_chunks;
    while (bytes_for(chunks) > limit) ++chunks;

    const scratch_layout start = layout;
    scratch_layout whole_limit = layout;
    whole_limit.take<std::byte>(chunks > 1 ? limit - alignment : 0);
    const auto merge = lay_out(layout, n, chunks, keys, values);
    layout.overlay(whole_limit);

    return [=, sort = sort](auto& gpu) {
      const page_table& table = merge.table();
      for (unsigned chunk = 0; chunk < table.runs; ++chunk) {
        const u64 first = table.chunk_begin(chunk);
        scratch_layout reused = start;
        sort.plan(reused, whole_array(table.chunk_begin(chunk + 1) - first), detail::chunk_from(keys, first),
                  detail::chunk_from(values, first))(gpu);
      }
      if (table.runs > 1) merge.run(gpu);
    };
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
