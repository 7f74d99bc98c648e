// `top_k` and `select_nth`, as an operation for engine/call.hpp. It chooses the plan.
#pragma once

#include <cstdlib>
#include <limits>
#include <wavesort/engine/axis_view.hpp>
#include <wavesort/radix/operation.hpp>
#include <wavesort/select/output_kernel.hpp>
#include <wavesort/select/short_segments.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The keys or the indices of a selection. Its output has `width` items a group.
template <class Input, class Output, bool Unwanted>
struct selected : in_out<Input, Output> {
  static constexpr bool is_unwanted = Unwanted;
  u64 width;

  [[nodiscard]] memory_uses uses(const auto& groups) const {
    return {this->input.use(groups.read()), this->output.use({groups.most_groups() * width}, access::write)};
  }
};

template <bool Unwanted = false, class Input, class Output>
selected<Input, Output, Unwanted> with_width(const in_out<Input, Output>& arrays, u64 width) {
  return {arrays, width};
}

/// The groups' heads or whole lengths, as a sort takes them.
inline whole_array regrouped(const whole_array& array, u64 length, u64 /*in_stride*/, u64 /*out_stride*/) {
  return whole_array(length, array.name, array.length.live);
}
inline equal_rows regrouped(const equal_rows& rows, u64 length, u64 in_stride, u64 out_stride) {
  return {{rows.count, {length, {}}, in_stride, out_stride}};
}

/// The precision with which `%g` prints a number that reads back as this one.
inline int digits_of(double number) {
  int digits = std::numeric_limits<double>::digits10;
  for (std::array<char, 32> text{}; digits < std::numeric_limits<double>::max_digits10; ++digits) {
    static_cast<void>(std::snprintf(text.data(), text.size(), "%.*g", digits, number));
    if (copy_bits<u64>(std::strtod(text.data(), nullptr)) == copy_bits<u64>(number)) break;
  }
  return digits;
}

template <class Config>
struct selection {
  using tile = tile_setting<Config>;

  radix_sort<Config> sort;
  ask asked;

  template <class Groups, class Keys, class Values>
  static constexpr bool accepts() {
    return blocks_may_wait<Config>() && radix_sort<Config>::template accepts<Groups, Keys, Values>();
  }

  template <class Groups, class Keys, class Values>
  [[nodiscard]] hipError_t check(const Groups& groups, const Keys& keys, const Values& /*values*/) const {
    // By its bits, since fast math assumes that there is no NaN.
    const auto bits = copy_bits<u64>(asked.quantile);
    if (bits > copy_bits<u64>(1.0) && bits != top_bit<u64>) {
      return fail(hipErrorInvalidValue, "the quantile is %.*g, but must be from 0 to 1", digits_of(asked.quantile),
                  asked.quantile);
    }
    hipError_t error = check_counts({{asked.what == ask::head ? "k" : "the rank", asked.number}});
    if (error == hipSuccess) error = check_dense_output(groups, asked.width());
    return error != hipSuccess ? error : sort.check_input(groups, keys);
  }

  /// Groups with no items still have indices to mark.
  [[nodiscard]] bool is_empty(const auto& groups) const { return groups.most_groups() == 0 || asked.width() == 0; }

  /// Groups of one length go one of three ways. Short ones, and those that are wanted nearly whole and fit on chip, are
  /// sorted straight into the output. Longer ones that are wanted nearly whole are sorted in scratch. The rest are
  /// narrowed.
  template <std::derived_from<regular_groups> Groups, class Keys, class Values>
    requires(!std::same_as<Groups, axis_lines>)
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const Keys& keys, const Values& values) const {
    constexpr bool are_rows = std::same_as<Groups, equal_rows>;
    const auto job = job_for(keys, values);
    const u64 length = groups.longest();
    const u64 width = asked.width();
    const u64 found = asked.found(length);
    const auto stays_on_chip = [&](u64 each) { return are_rows && each <= least_bucket<decltype(job)>(largest_class); };
    const bool directly = (are_rows && length <= Config::small_segment) ||
                          (sorts_head() && width * (stays_on_chip(length) ? sorted_part_on_chip : 1) >= length);
    const bool in_scratch = !directly && sorts_head() && longest_sorted_whole(width) >= length;

    Groups truncated = regrouped(groups, directly ? length : 0, groups.in_stride, width);
    if (found < length)
      truncated.written_places = {static_cast<u32>(asked.end(length) - found), static_cast<u32>(found)};
    scratch_layout for_direct = layout;
    auto sort_directly = sort.plan(for_direct, truncated, keys, values);

    // Laid out even for a group that is too long for this way, so that scratch never falls as the groups grow.
    const u64 most_whole = sorts_head() ? lesser(length, longest_sorted_whole(width)) : 0;
    scratch_layout for_whole = layout;
    auto sort_whole = plan_whole(
        for_whole, regrouped(groups, stays_on_chip(most_whole) ? 0 : most_whole, groups.in_stride, most_whole), keys,
        values);

    const u64 head = leaves_head_to_sort<decltype(job_for(keys, values))>() ? found : 0;
    const auto kept = with_room_for_keys(layout, keys, groups.count * head);
    scratch_layout for_narrowing = layout;
    narrowing<decltype(job_for(kept, values)), tile> blocks(for_narrowing, job_for(kept, values), asked, groups.items(),
                                                            groups.count, length, false, settings_of<Config>);
    auto sort_heads = plan_in_place(layout, regrouped(groups, head, width, width), kept, values);
    for (const scratch_layout& other : {for_direct, for_whole, for_narrowing}) layout.overlay(other);

    const u64 surely_found = groups.length.is_on_device() ? 0 : found;
    return [=, *this](auto& run) mutable {
      if (in_scratch) {
        sort_whole(run);
        return;
      }
      if (found != 0 && directly) sort_directly(run);
      if (found != 0 && !directly) blocks.run_regular(run, groups);
      if (head != 0 && !directly) sort_heads(run);
      if (job.has_values && surely_found < width)
        this->complete(run, job, row_lengths{{groups.count, {}}, groups.length}, surely_found);
    };
  }

  template <class Begins, class Ends, class Keys, class Values>
  [[nodiscard]] auto plan(scratch_layout& layout, const listed_groups<Begins, Ends>& groups, const Keys& keys,
                          const Values& values) const {
    constexpr plan_settings settings = settings_of<Config>;
    const u64 count = groups.most_groups();
    const u64 heads = leaves_head_to_sort<decltype(job_for(keys, values))>() ? count : 0;
    const auto kept = with_room_for_keys(layout, keys, heads * asked.width());
    u64* const bounds = layout.take<u64>(2 * heads);
    auto job = job_for(kept, values);
    scratch_layout for_narrowing = layout;
    const narrowing<decltype(job), tile> blocks(for_narrowing, job, asked, groups.n, count, groups.longest(), true,
                                                settings);
    const listed_groups<const u64*, const u64*> unsorted{heads * asked.width(),
                                                         {heads, groups.count.live},
                                                         {"begins", bounds},
                                                         {"ends", bounds == nullptr ? nullptr : bounds + heads},
                                                         lesser(asked.width(), groups.longest())};
    auto sort_heads = plan_in_place(layout, unsorted, kept, values);
    layout.overlay(for_narrowing);
    return [=, *this](auto& run) mutable {
      using finish = select_finish<decltype(job), tile, decltype(groups.offsets())>;
      detail::dispatch(run, groups, finish{{{job}, asked}, blocks, groups.offsets(), settings});
      if (job.has_values || heads != 0) this->complete(run, job, groups.offsets(), 0, 0, heads != 0 ? bounds : nullptr);
      if (heads != 0) sort_heads(run);
    };
  }

  /// The lines become rows in scratch.
  template <class Keys, class Values>
  [[nodiscard]] auto plan(scratch_layout& layout, const axis_lines& lines, const Keys& keys,
                          const Values& values) const {
    using key = typename Keys::item;
    const bool stays = (std::is_pointer_v<decltype(keys.input.items)> && lines.inner == 1) || lines.items() == 0;
    key* const spare = layout.take<key>(stays ? 0 : lines.items());
    const auto there = make_buffers<bits_of<key>>(keys.input.items, spare, spare);
    array_argument<const key*> rows{"keys_in", spare};
    if constexpr (std::is_pointer_v<decltype(keys.input.items)>) rows.items = stays ? keys.input.items : spare;
    const auto across = [&](auto input, const auto& output) {
      return pair_of(input, by_groups(lines, output, asked.width()));
    };
    const auto indices = [&] {
      if constexpr (std::same_as<Values, keys_only>) {
        return values;
      } else {
        return across(values.input, values.output);
      }
    };
    const auto keys_out = [&] {
      if constexpr (Keys::is_unwanted) {
        return pair_of(rows, keys.output);
      } else {
        return across(rows, keys.output);
      }
    };
    return [=, select = plan(layout, as_rows(lines), keys_out(), indices())](auto& run) mutable {
      if (!stays) transpose_matrices(run, there, side::input, side::spare, lines.outer, lines.longest(), lines.inner);
      select(run);
    };
  }

  [[nodiscard]] bool sorts_head() const { return asked.what == ask::head && asked.sorted != 0; }

  template <class Job>
  [[nodiscard]] bool leaves_head_to_sort() const {
    return sorts_head() && asked.width() > narrowing<Job, tile>::longest_ranked;
  }

  template <class Keys, class Values>
  [[nodiscard]] auto job_for(const Keys& keys, const Values& values) const {
    return make_job<Config>(keys, values, sort.template order_of_keys<Keys>(), false);
  }

  /// Heads cannot be sorted without their keys, so if the caller wants none, `count` of them go to scratch.
  template <class Input, class Output>
  [[nodiscard]] static in_out<Input, Output> with_room_for_keys([[maybe_unused]] scratch_layout& layout,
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
      return sort.plan(layout, heads, in_place(keys.output), keys_only{});
    } else {
      return sort.plan(layout, heads, in_place(keys.output), in_place(values.output));
    }
  }

  /// Sorts dense copies of the groups, and copies their heads.
  template <class Groups, class Keys, class Values>
  [[nodiscard]] auto plan_whole(scratch_layout& layout, const Groups& groups, const Keys& keys,
                                const Values& values) const {
    using key = typename Keys::item;
    auto job = job_for(keys, values);
    const array_argument<key*> sorted{keys.output.name, layout.take<key>(job.wants_keys ? groups.items() : 0)};
    job.keys.spare = reinterpret_cast<bits_of<key>*>(sorted.items);
    job.values.spare = layout.take<typename decltype(job)::piece>(job.has_values ? groups.items() : 0);
    const auto positions = [&] {
      if constexpr (std::same_as<Values, keys_only>) {
        return values;
      } else {
        return detail::positions_in(job.values.spare);
      }
    };
    return [=, *this, whole = sort.plan(layout, groups, pair_of(keys.input, sorted), positions())](auto& run) mutable {
      whole(run);
      this->complete(run, job, row_lengths{{groups.count, {}}, groups.length}, 0, groups.longest());
    };
  }

  template <class Job, class Lengths>
  void complete(launcher& run, const Job& job, const Lengths& lengths, u64 first_place, u64 sorted_stride = 0,
                u64* head_bounds = nullptr) const {  // NOLINT(readability-non-const-parameter): the kernel writes it
    using kernel = output_kernel<Job, Lengths>;
    const u64 places = lengths.count.capacity * std::bit_ceil(asked.width() - first_place);
    run.launch("complete the output", ceil_div(places, capacity_of(run.shape_of<kernel>())),
               kernel{job, asked, lengths, first_place, sorted_stride, head_bounds, Config::small_segment});
  }
};

template <class Config, class Groups, indexable KeysIn, optional_output KeysOut, optional_output Indices>
[[nodiscard]] static hipError_t select(const call_context& how, const selection<Config>& operation,
                                       const Groups& groups, KeysIn keys_in, [[maybe_unused]] KeysOut keys_out,
                                       [[maybe_unused]] Indices indices) {
  static_assert(indexable<KeysOut> || indexable<Indices>, "wavesort: a selection needs keys_out or indices");
  const u64 width = operation.asked.width();
  const auto keys = [&] {
    if constexpr (indexable<KeysOut>) {
      return with_width(detail::keys_of(keys_in, keys_out), width);
    } else {
      return with_width<true>(detail::keys_of(keys_in), width);
    }
  };
  if constexpr (indexable<Indices>) {
    // All bits set must be no position.
    const Groups indexed = indexed_by<element_of<Indices>>(groups, std::is_unsigned_v<element_of<Indices>>);
    return detail::call(how, operation, indexed, keys(), with_width(detail::positions_in(indices), width));
  } else {
    return detail::call(how, operation, groups, keys(), keys_only{});
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
