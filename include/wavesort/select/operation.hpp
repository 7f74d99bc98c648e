// `top_k` and `select_nth`, as operations for call/call.hpp. Each checks its arguments and chooses a plan. The *head*
// of a group is its first k items in sorted order.
#pragma once

#include <wavesort/radix/operation.hpp>
#include <wavesort/select/arguments.hpp>
#include <wavesort/select/dense_lines.hpp>
#include <wavesort/select/query.hpp>
#include <wavesort/select/routing.hpp>
#include <wavesort/select/short_lines.hpp>
#include <wavesort/select/wave_head_kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// What the two operations share.
template <class Config, class Request>
struct selection {
  radix_sort<Config> sort;
  Request request;

  template <class Groups, class Keys, class Values>
  static constexpr bool accepts() {
    return blocks_may_wait<Config>() && radix_sort<Config>::template accepts<Groups, Keys, Values>();
  }

  /// A call whose groups have no items is not empty, because their indices must still be marked as missing.
  [[nodiscard]] bool is_empty(const auto& groups) const { return groups.max_groups() == 0 || request.width() == 0; }

 protected:
  [[nodiscard]] hipError_t check_shape(named_count number, const auto& groups, const auto& keys) const {
    hipError_t error = check_counts({number});
    if (error == hipSuccess) error = check_dense_output(groups, request.width());
    return error != hipSuccess ? error : sort.check_input(groups, keys);
  }

  template <class Keys, class Values>
  [[nodiscard]] auto query_for(const Keys& keys, const Values& values) const {
    const auto job = make_job<Config>(keys, values, sort.template order_of_keys<Keys>(), false);
    return selection_query<std::remove_const_t<decltype(job)>, Request>{job, request};
  }
};

/// The operation of `select_nth`.
template <class Config>
struct rank_selection : selection<Config, rank_request> {
  [[nodiscard]] hipError_t check(const auto& groups, const auto& keys, const auto& /*values*/) const {
    const hipError_t error = check_fraction("the quantile", this->request.quantile);
    return error != hipSuccess ? error : this->check_shape({"the rank", this->request.rank}, groups, keys);
  }

  template <class Groups, class Keys, class Values>
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const Keys& keys, const Values& values) const {
    if constexpr (std::same_as<Groups, axis_lines>) {
      const dense_lines lines(layout, groups, keys.input);
      return lines.followed_by(
          plan_cuts<Config>(layout, as_rows(groups), this->query_for(pair_of(lines.rows(), keys.output), values)));
    } else {
      return plan_cuts<Config>(layout, groups, this->query_for(keys, values));
    }
  }
};

/// The same rows with a new length and new strides, for sorting either the rows or their heads.
inline whole_array regrouped(const whole_array& array, u64 length, u64 /*in_stride*/, u64 /*out_stride*/) {
  return whole_array(length, array.name, array.length.on_device);
}
inline equal_rows regrouped(const equal_rows& rows, u64 length, u64 in_stride, u64 out_stride) {
  return {{rows.count, {length, {}}, in_stride, out_stride}};
}

/// The operation of `top_k`. With `PerGroup`, each group has its own `k` on the device.
template <class Config, bool PerGroup>
struct head_selection : selection<Config, head_request> {
  [[nodiscard]] hipError_t check(const auto& groups, const auto& keys, const auto& /*values*/) const {
    return this->check_shape({PerGroup ? "the most k" : "k", width()}, groups, keys);
  }

  [[nodiscard]] hipError_t check_memory(const auto& groups, std::span<const memory_uses> others) const {
    return check_against({use_of_count(this->request.k, "ks", groups.max_groups())}, others);
  }

  /// A head that is too long to sort on chip is selected and then radix sorted. If the host knows that the head is most
  /// of its group, the whole group is sorted instead.
  template <class Groups, class Keys, class Values>
    requires(!std::same_as<Groups, axis_lines>)
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const Keys& keys, const Values& values) const {
    if constexpr (has_equal_heads<Groups>) {
      const bool sorts = needs_radix_sort(groups, keys, values);
      // The scratch for sorting whole groups is reserved even if they are too long for that method, so that the size of
      // scratch never decreases as the groups grow.
      const u64 whole = sorts ? lesser(groups.longest(), longest_sorted_whole(width())) : 0;
      scratch_layout sorting_layout = layout;
      auto sort_whole = plan_whole(sorting_layout, groups, whole, keys, values);
      auto select = plan_selection(layout, groups, keys, values);
      layout.overlay(sorting_layout);
      return [=](auto& gpu) mutable {
        if (sorts && whole == groups.longest()) {
          sort_whole(gpu);
        } else {
          select(gpu);
        }
      };
    } else {
      return plan_selection(layout, groups, keys, values);
    }
  }

  /// The lines are transposed into rows in scratch. Their heads are also written to scratch, and are then transposed
  /// into the output. If some keys may be missing the heads are copied instead, because a transposition would overwrite
  /// the output of those keys.
  template <class Keys, class Values>
  [[nodiscard]] auto plan(scratch_layout& layout, const axis_lines& groups, const Keys& keys,
                          const Values& values) const {
    const auto direct_query = this->query_for(keys, values);
    const dense_lines lines(layout, groups, keys.input);
    auto output_query = this->query_for(pair_of(lines.rows(), keys.output), values);
    const bool skips_transpose = decltype(pair_of(lines.rows(), keys.output))::has_pointers &&
                                 (Values::has_pointers || std::same_as<Values, keys_only>) &&
                                 (groups.inner == 1 || width() == 1);
    const auto dense = [&]<class Range>(const array_argument<Range>& output, auto& buffers) {
      auto* items = layout.take<element_of<Range>>(skips_transpose || output.is_omitted() ? 0 : groups.count * width());
      buffers.spare = reinterpret_cast<decltype(buffers.spare)>(items);
      if constexpr (std::is_pointer_v<Range>) items = skips_transpose ? output.items : items;
      return array_argument<element_of<Range>*>{output.name, items};
    };
    const auto dense_keys = pair_of(lines.rows(), dense(keys.output, output_query.job.keys));
    const auto dense_values = [&] {
      if constexpr (std::same_as<Values, keys_only>) {
        return values;
      } else {
        return pair_of(values.input, dense(values.output, output_query.job.values));
      }
    }();
    return [=, select = lines.followed_by(plan(layout, as_rows(groups), dense_keys, dense_values))](auto& gpu) mutable {
      if (select_by_threads(gpu, groups, direct_query)) return;
      select(gpu);
      if (!skips_transpose) write_lines(gpu, groups, output_query);
    };
  }

 private:
  template <class Groups>
  static constexpr bool has_equal_heads = std::derived_from<Groups, regular_groups> && !PerGroup;

  /// Only heads that are too long to sort on chip are radix sorted.
  [[nodiscard]] radix_sort<Config, whole_key, true> long_sort() const { return {this->sort.order}; }

  [[nodiscard]] u64 width() const { return this->request.width(); }

  [[nodiscard]] bool is_sorted_on_chip(const auto& groups, const auto& keys, const auto& values) const {
    return head_launches<Config, decltype(this->query_for(keys, values))>::supports(group_bounds::of(groups), width());
  }
  [[nodiscard]] bool needs_radix_sort(const auto& groups, const auto& keys, const auto& values) const {
    return this->request.sorted && !is_sorted_on_chip(groups, keys, values);
  }

  template <class Groups, class Keys, class Values>
  [[nodiscard]] auto plan_selection(scratch_layout& layout, const Groups& groups, const Keys& keys,
                                    const Values& values) const {
    const bool on_chip = is_sorted_on_chip(groups, keys, values);
    const bool sorts = needs_radix_sort(groups, keys, values);
    const group_bounds bounds = group_bounds::of(groups);
    const u64 heads_to_sort = sorts ? bounds.count : 0;
    const auto kept = with_key_storage(layout, keys, heads_to_sort * width());
    u64* const lengths = layout.take<u64>(has_equal_heads<Groups> ? 0 : heads_to_sort);
    auto query = this->query_for(kept, values);

    scratch_layout heads_layout = layout;
    const select_routing<Config, decltype(query), Groups> routing(heads_layout, groups);
    scratch_layout cuts_layout = heads_layout;
    const head_launches<Config, decltype(query)> heads(heads_layout, bounds, width());
    const cut_launches<Config, decltype(query)> cuts(cuts_layout, on_chip ? group_bounds{} : bounds);
    auto sort_heads = plan_in_place(layout, unsorted_heads(groups, heads_to_sort, lengths), kept, values);
    layout.overlay(heads_layout);
    layout.overlay(cuts_layout);

    return [=](auto& gpu) mutable {
      if (select_by_waves(gpu, groups, query)) return;
      if (decltype(heads)::template supports<decltype(selected_spans(gpu, groups))>(gpu, bounds, query.width())) {
        routing.run(gpu, query, heads);
        return;
      }
      routing.run(gpu, query, cuts);
      if (!sorts) return;
      if constexpr (!has_equal_heads<Groups>)
        visit_output(gpu, "measure heads", selected_spans(gpu, groups), 1,
                     measure_heads<decltype(query)>{query, lengths});
      sort_heads(gpu);
    };
  }

  /// Launches `wave_head_kernel` if the rows and `k` suit it, and returns whether it did.
  template <class Groups, class Query>
  static bool select_by_waves([[maybe_unused]] launcher& gpu, [[maybe_unused]] const Groups& groups,
                              [[maybe_unused]] Query query) {
    if constexpr (std::same_as<Groups, equal_rows> || std::same_as<Groups, ragged_groups>) {
      if (query.width() > longest_wave_head || groups.longest() <= longest_packed_row ||
          groups.longest() > longest_wave_row(sizeof(typename Query::code))) {
        return false;
      }
      using kernel = wave_head_kernel<Query>;
      query.marks_missing = !query.is_filled_by(min_length(groups));
      for (u64 first = 0; first < groups.max_groups(); first += launcher::max_blocks * kernel::rows_per_block)
        gpu.launch("select by waves", ceil_div(groups.max_groups() - first, kernel::rows_per_block),
                   kernel{query, row_spans(groups), first});
      return true;
    } else {
      return false;
    }
  }

  /// Launches a visitor of select/short_lines.hpp if the lines and `k` suit one, and returns whether it did.
  template <class Query>
  static bool select_by_threads(launcher& gpu, const axis_lines& lines, const Query& query) {
    if (lines.inner == 1 || !query.is_filled_by(lines.longest())) return false;
    if (lines.longest() <= longest_counted_line &&
        lines.items() * lines.longest() <= max_counted_pairs<tile_setting<Config>>) {
      detail::for_each_position(gpu, "select by counting", lines, lines.length, count_rank<Query>{query});
      return true;
    }
    if (lines.longest() > longest_inserted_line) return false;
    constexpr unsigned longest = longest_inserted_head(sizeof(typename Query::code));
    const auto launch = [&](const auto& visitor) {
      detail::for_each_position(gpu, "select by threads", lines, {1, {}}, visitor);
    };
    if (query.width() <= short_inserted_head) {
      launch(insert_head<Query, short_inserted_head>{query});
    } else if (query.width() <= longest && lines.inner >= inner_for_any_inserted_head) {
      launch(insert_head<Query, longest>{query});
    } else {
      return false;
    }
    return true;
  }

  /// Describes the first `count` heads in the output as groups, for sorting.
  template <class Groups>
  [[nodiscard]] auto unsorted_heads([[maybe_unused]] const Groups& groups, u64 count,
                                    [[maybe_unused]] const u64* lengths) const {
    if constexpr (has_equal_heads<Groups>) {
      return regrouped(groups, count != 0 ? lesser(width(), groups.longest()) : 0, width(), width());
    } else {
      ragged_groups heads(count, {count != 0 ? width() : 0, integer_array(lengths)});
      if constexpr (!std::derived_from<Groups, regular_groups>) heads.count.on_device = groups.count.on_device;
      return heads;
    }
  }

  /// Sorting the heads needs their keys. If the caller has omitted the output keys, this reserves `count` keys of
  /// scratch.
  template <class Input, class Output>
  [[nodiscard]] static in_out<Input, Output> with_key_storage([[maybe_unused]] scratch_layout& layout,
                                                              const in_out<Input, Output>& given,
                                                              [[maybe_unused]] u64 count) {
    in_out<Input, Output> keys = given;
    if constexpr (std::is_pointer_v<Output>) {
      if (keys.output.is_omitted() && count != 0) keys.output = {"the heads", layout.take<element_of<Input>>(count)};
    }
    return keys;
  }

  template <class Groups, class Keys, class Values>
  [[nodiscard]] auto plan_in_place(scratch_layout& layout, const Groups& heads, const Keys& keys,
                                   [[maybe_unused]] const Values& values) const {
    const auto in_place = [](const auto& array) { return detail::keys_of(array.items, array.items); };
    if constexpr (std::same_as<Values, keys_only>) {
      return long_sort().plan(layout, heads, in_place(keys.output), keys_only{});
    } else {
      return long_sort().plan(layout, heads, in_place(keys.output), in_place(values.output));
    }
  }

  /// Plans a sort of whole groups of `length` items. If the output can hold a whole group, the sort writes to it
  /// directly. Otherwise the sort writes to scratch, and the heads are copied from there.
  template <class Groups, class Keys, class Values>
  [[nodiscard]] auto plan_whole(scratch_layout& layout, const Groups& groups, u64 length, const Keys& keys,
                                const Values& values) const {
    using key = typename Keys::item;
    auto query = this->query_for(keys, values);
    auto& job = query.job;
    scratch_layout direct_layout = layout;
    const bool is_direct = length <= width();
    auto sort_directly = long_sort().plan(
        direct_layout, regrouped(groups, is_direct ? length : 0, groups.in_stride, width()), keys, values);

    const Groups dense = regrouped(groups, length, groups.in_stride, length);
    const array_argument<key*> sorted{keys.output.name, layout.take<key>(job.wants_keys ? dense.items() : 0)};
    job.keys.spare = reinterpret_cast<bits_of<key>*>(sorted.items);
    job.values.spare = layout.take<typename decltype(job.values)::piece>(job.has_values ? dense.items() : 0);
    const auto positions = [&] {
      if constexpr (std::same_as<Values, keys_only>) {
        return values;
      } else {
        return detail::positions_in(job.values.spare);
      }
    };
    auto sort_to_scratch = long_sort().plan(layout, dense, pair_of(keys.input, sorted), positions());
    const select_routing<Config, decltype(query), Groups> routing(layout, groups);
    layout.overlay(direct_layout);
    return [=](auto& gpu) mutable {
      if (is_direct) {
        sort_directly(gpu);
        routing.mark(gpu, query);
      } else {
        sort_to_scratch(gpu);
        visit_output(gpu, "copy heads", row_spans(groups), query.width(), copy_heads<decltype(query)>{query, length});
      }
    };
  }

  /// Moves the heads from rows in scratch to lines in the output.
  template <class Query>
  static void write_lines(launcher& gpu, const axis_lines& lines, const Query& query) {
    const u64 width = query.width();
    if (!query.is_filled_by(lines.longest())) {
      visit_output(gpu, "copy heads", row_spans(lines), width, copy_heads<Query>{query, width, lines.inner});
      return;
    }
    const auto transpose = [&](const auto& buffers) {
      transpose_matrices(gpu, buffers, side::spare, side::output, lines.outer, lines.inner, width);
    };
    if (query.job.wants_keys) transpose(query.job.keys);
    if constexpr (Query::can_mark_missing()) transpose(query.job.values);
  }
};

template <class Operation, class Groups, indexable KeysIn, optional_output KeysOut, optional_output Indices>
[[nodiscard]] static hipError_t select(const call_context& context, const Operation& operation, const Groups& groups,
                                       KeysIn keys_in, KeysOut keys_out, [[maybe_unused]] Indices indices) {
  static_assert(indexable<KeysOut> || indexable<Indices>, "wavesort: a selection needs keys_out or indices");
  const u64 width = operation.request.width();
  const auto keys = detail::selected_keys("keys_in", keys_in, "keys_out", keys_out, width);
  if constexpr (indexable<Indices>) {
    return detail::call(context, operation, with_missing_index<element_of<Indices>>(groups), keys,
                        with_width(detail::positions_in(indices), width));
  } else {
    return detail::call(context, operation, groups, keys, keys_only{});
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
