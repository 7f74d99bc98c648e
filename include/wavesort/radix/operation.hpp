// The radix sort as an operation for call/call.hpp. It checks the arguments, builds the job (job.hpp), and chooses the
// plan: sort.hpp for one array, multi_level_sort.hpp if the `Config` asks for it, or group_sort.hpp for many groups.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/call/key_checks.hpp>
#include <wavesort/launch/permute.hpp>
#include <wavesort/radix/group_sort.hpp>
#include <wavesort/radix/multi_level_sort.hpp>
#include <wavesort/radix/print_counts.hpp>
#include <wavesort/radix/sort.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Config, class Keys, class Values, class Codec>
auto make_job(const Keys& keys, const Values& values, const key_order<Codec>& order, bool swapped) {
  using key = typename Keys::item;
  using piece = piece_of<typename Values::item>;
  auto key_buffers = keys.template buffers<bits_of<key>>(swapped);
  auto value_buffers = values.template buffers<piece>(swapped);
  using tuning = tuning_for<Config, larger(sizeof(key), sizeof(typename Codec::code)),
                            std::same_as<Values, keys_only> ? 0 : sizeof(piece)>;
  return sort_job<key_order<Codec>, decltype(key_buffers), decltype(value_buffers), tuning>{
      order, key_buffers, value_buffers, swapped ? aliasing::spare : alias_of(keys, values), !keys.output.is_omitted()};
}

/// `Long` is as in `group_sort`.
template <class Config, class Decomposer = whole_key, bool Long = false>
struct radix_sort {
  static constexpr bool is_multi_level = Config::algorithm == radix_algorithm::lsd_multi_level;
  static constexpr unsigned digit_bits = is_multi_level ? Config::digit_bits : radix_bits;

  radix_order order;
  bool clamps_end_bit = false;  ///< an `end_bit` past the key's width is clamped, as in CUB and rocPRIM
  Decomposer decomposer{};

  template <class Keys>
  [[nodiscard]] auto order_of_keys() const {
    return make_key_order(make_codec<typename Keys::item>(order, decomposer), order);
  }

  template <class Groups, class Keys, class Values>
  static constexpr bool accepts() {
    constexpr bool is_array = std::same_as<Groups, whole_array>;
    static_assert(Config::digit_bits >= 1 && Config::digit_bits <= radix_bits, "wavesort: digit_bits is 1 to 8");
    static_assert(is_array || Config::small_segment <= max_small_segment, "wavesort: small_segment is at most 256");
    if constexpr (!is_array) {
      if (!blocks_may_wait<Config>()) return false;
    }
    return types_are_sortable<Keys, Values, Decomposer>();
  }

  template <class Groups, class Keys, class Values>
  [[nodiscard]] hipError_t check(const Groups& groups, const Keys& keys, const Values& /*values*/) const {
    const hipError_t error = check_output(groups);
    return error != hipSuccess ? error : check_input(groups, keys);
  }

  template <class Groups, class Keys>
  [[nodiscard]] hipError_t check_input(const Groups& groups, const Keys& /*keys*/) const {
    radix_order requested = order;
    const unsigned width = order_of_keys<Keys>().codec.width;
    if (clamps_end_bit && requested.end_bit < negative_bit) requested.end_bit = lesser(requested.end_bit, width);
    const hipError_t error = check_order(requested, width);
    return error != hipSuccess ? error : groups.check_indices();
  }

  /// Whether the result goes to the alternate array of a double buffer. The host must decide before the device has
  /// chosen its passes, so it names the array in which the result would end after one pass per digit. Many groups never
  /// swap, because items in the gaps between segments must stay in the current array.
  template <class Groups, class Keys>
  [[nodiscard]] bool swaps(const Groups& groups, const Keys& /*keys*/) const {
    if (!std::same_as<Groups, whole_array> || !Keys::is_double_buffer || groups.is_empty()) return false;
    const unsigned bits = lesser(order.end_bit, order_of_keys<Keys>().codec.width) - order.begin_bit;
    // The shortest arrays are sorted fastest by one out-of-place launch, however many digits the keys have.
    const bool one_pass = Config::algorithm == radix_algorithm::automatic &&
                          groups.items() <= settings_of<Config>.short_limits.one_launch;
    return one_pass || ceil_div(bits, digit_bits) % 2 != 0;
  }

  /// For wide values, the keys are sorted with their positions, and the values are then permuted once. The positions
  /// stay within the promised bound on scratch only if that bound includes a spare copy of keys of 4 bytes or more.
  template <class Groups, class Keys, class Values>
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const Keys& keys, const Values& values) const {
    using value = typename Values::item;
    if constexpr (sizeof(value) >= wide_value_bytes && Values::has_pointers && std::same_as<Groups, whole_array> &&
                  !Keys::is_double_buffer && sizeof(typename Keys::item) >= 4) {
      scratch_layout for_iterators = layout;  // the size that `scratch_bytes` reports must suit iterators too
      static_cast<void>(plan_passes(for_iterators, groups, keys, values));
      u64* const positions = layout.take<u64>(groups.items());
      scratch_layout afterwards = layout;
      auto* const spare = afterwards.take<value>(groups.items());
      auto sort = plan_passes(layout, groups, keys, positions_in(positions));
      layout.overlay(afterwards);
      layout.overlay(for_iterators);
      return [=, from = values.input.items, to = values.output.items](auto& gpu) mutable {
        sort(gpu);
        detail::permute(gpu, from, positions, from == to ? spare : to, groups.length);
        if (from == to) detail::permute(gpu, spare, nullptr, to, groups.length);
      };
    } else {
      return plan_passes(layout, groups, keys, values);
    }
  }

  template <class Groups, class Keys, class Values>
  [[nodiscard]] auto plan_passes(scratch_layout& layout, const Groups& groups, const Keys& keys,
                                 const Values& values) const {
    auto job = with_padding(make_job<Config>(keys, values, order_of_keys<Keys>(), swaps(groups, keys)), groups);
    const bool passes = std::same_as<Groups, whole_array> || may_take_passes<decltype(job)>(groups);
    if (passes && keys.output.is_omitted()) take_output(layout, job.keys, groups.items());
    bool needs_spare = passes && !Keys::is_double_buffer;
    if constexpr (std::same_as<Groups, axis_lines>) needs_spare = needs_spare || groups.inner > 1;
    if (needs_spare) take_spare(layout, job.keys, job.values, groups.items());
    auto planned = plan_for<decltype(job)>(layout, groups);
    return [job, planned](auto& gpu) mutable { planned.run(gpu, job); };
  }

  /// Wraps the job in a `row_job` if the groups are rows or lines, which may have padding between them.
  template <class Job, class Groups>
  [[nodiscard]] static auto with_padding(const Job& job, [[maybe_unused]] const Groups& groups) {
    if constexpr (std::same_as<Groups, equal_rows> || std::same_as<Groups, axis_lines>) {
      const u64 length = groups.longest();
      const double rows_per_item = 1 / static_cast<double>(larger(length, 1));
      return row_job<Job>{job, rows_per_item, groups.in_stride - length, groups.out_stride - length};
    } else {
      return job;
    }
  }

  template <class Job, class Groups>
  [[nodiscard]] static auto plan_for(scratch_layout& layout, const Groups& groups) {
    if constexpr (!std::same_as<Groups, whole_array>) {
      return group_sort<Job, Groups, Long>(layout, groups, settings_of<Config>);
    } else if constexpr (is_multi_level) {
      return multi_level_sort<Job, table_scan_tile<Config>>(layout, groups.length, digit_bits);
    } else {
      return array_sort<Job, Config::algorithm>(layout, groups.length, settings_of<Config>);
    }
  }
};

template <class Config, class Decomposer>
inline constexpr const char* out_of_memory_advice<radix_sort<Config, Decomposer>, whole_array> =
    "low_memory_sort_keys and low_memory_sort_pairs sort in place, with scratch of an eighth of the data";

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
