// What one rank does on its own GPU: it sorts its input, counts its keys for the splitters, and merges what it
// receives.
#pragma once

#include <algorithm>
#include <vector>
#include <wavesort/compare/by_codes.hpp>
#include <wavesort/compare/operations.hpp>
#include <wavesort/radix/operation.hpp>
#include <wavesort/table/search.hpp>
#include <wavesort/tuning/mpi.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Counts the sorted keys whose code is no greater than probe `i`.
template <class Order>
struct count_to_probe {
  Order order;
  const typename Order::bits* keys;
  const u128* probe_codes;  ///< codes, shifted right by `begin_bit`
  u64* counts;

  WAVESORT_DEVICE void operator()(const group_span& all, u64 i) const {
    const auto last = static_cast<typename Order::code>(probe_codes[i] << order.begin_bit);
    counts[i] =
        keys_before(keys, all, {0, all.length}, [&](const typename Order::bits& key) { return order(key) > last; });
  }
};

/// Scratch has two regions. Each either holds the items, or is a sort's scratch while the other holds them:
///
///     phase       first region    second region
///     sort        the result      the sort's scratch
///     exchange    what is sent    what is received
///     merge       the passes alternate between the regions, and the last pass writes the output
template <class Config, class Keys, class Values>
class local_phases {
  using key = typename Keys::item;
  using value = typename Values::item;
  static constexpr bool has_values = !std::same_as<Values, keys_only>;

 public:
  static constexpr std::size_t value_bytes = has_values ? sizeof(value) : 0;

  struct region {
    std::span<std::byte> all;
    key* keys;
    value* values;
  };

  region first;
  region second;

  local_phases(scratch_layout& layout, const radix_sort<Config>& sort, const Keys& keys, const Values& values,
               u64 max_items, u64 ranks, hipStream_t stream)
      : first(take_region(layout, sort, max_items)),
        second(take_region(layout, sort, max_items)),
        sort_(sort),
        keys_(keys),
        values_(values),
        probes_(layout.take<u128>(ranks * splitter_search_parts(ranks))),
        counts_(layout.take<u64>(ranks * splitter_search_parts(ranks))),
        tally_(layout.take<std::byte>(tally_bytes)),
        stream_(stream) {}

  [[nodiscard]] auto order() const { return sort_.template order_of_keys<Keys>(); }

  [[nodiscard]] hipError_t sort_input(u64 n) const {
    const auto values = [&] {
      if constexpr (has_values) {
        return pair_of(values_.input, output_argument("scratch", first.values));
      } else {
        return values_;
      }
    };
    return detail::call({stream_, second.all}, sort_, whole_array(n),
                        pair_of(keys_.input, output_argument("scratch", first.keys)), values());
  }

  /// Counts, for each probe, how many of the `n` sorted keys have a code no greater. The counts are valid after the
  /// next wait for the stream.
  [[nodiscard]] hipError_t count_through(launcher& gpu, u64 n, const std::vector<u128>& probe_codes,
                                         std::vector<u64>& counts) const {
    const hipError_t error =
        hipMemcpyAsync(probes_, probe_codes.data(), probe_codes.size() * sizeof(u128), hipMemcpyHostToDevice, stream_);
    if (error != hipSuccess) return check_runtime("copying the probes", error);
    const count_to_probe<decltype(order())> count{order(), reinterpret_cast<const bits_of<key>*>(first.keys), probes_,
                                                  counts_};
    detail::for_each_position(gpu, "count to the probes", whole_array(n), {probe_codes.size(), {}}, count);
    if (!gpu.ok()) return gpu.error();
    return check_runtime("copying the counts", hipMemcpyAsync(counts.data(), counts_, counts.size() * sizeof(u64),
                                                              hipMemcpyDeviceToHost, stream_));
  }

  /// Merges the received items into the output. The second region holds one sorted run from each rank, between
  /// `bounds`. If there are too many runs, it radix sorts them instead.
  [[nodiscard]] hipError_t finish(std::vector<u64> bounds) const {
    bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());
    const u64 n = bounds.back();
    if (bounds.size() - 1 > mpi_settings_of<Config>.max_merged_runs) return sort_received(n);
    region from = second;
    region to = first;
    for (; bounds.size() > 3; std::swap(from, to)) {
      std::vector<u64> merged{0};
      for (std::size_t run = 0; run + 1 < bounds.size(); run += 2) {
        const u64 begin = bounds[run];
        merged.push_back(bounds[lesser(run + 2, bounds.size() - 1)]);
        const hipError_t error =
            merge(from, begin, bounds[run + 1], merged.back(), to.keys + begin, to.values + (has_values ? begin : 0));
        if (error != hipSuccess) return error;
      }
      bounds = merged;
    }
    return merge(from, 0, bounds[lesser<std::size_t>(1, bounds.size() - 1)], n, keys_.output.items, value_output());
  }

 private:
  static constexpr std::size_t tally_bytes = merge_tally_words(max_count) * sizeof(u64) + scratch_layout::alignment;

  static region take_region(scratch_layout& layout, const radix_sort<Config>& sort, u64 items) {
    scratch_layout as_items = layout;
    key* const keys = as_items.take<key>(items);
    auto* const values = as_items.take<value>(has_values ? items : 0);
    using values_type = std::conditional_t<has_values, in_out<const value*, value*>, keys_only>;
    const std::size_t bytes =
        scratch_of(sort, whole_array(items), keys_of<key*, key*>(nullptr, nullptr), values_type{});
    auto* const all = layout.take<std::byte>(bytes);
    layout.overlay(as_items);
    return {{all, all == nullptr ? 0 : bytes}, keys, values};
  }

  [[nodiscard]] auto value_output() const {
    if constexpr (has_values) {
      return values_.output.items;
    } else {
      return nullptr;
    }
  }

  [[nodiscard]] hipError_t sort_received(u64 n) const {
    const auto values = [&] {
      if constexpr (has_values) {
        return pair_of(input_argument("scratch", second.values), values_.output);
      } else {
        return values_;
      }
    };
    return detail::call({stream_, first.all}, sort_, whole_array(n),
                        pair_of(input_argument("scratch", second.keys), keys_.output), values());
  }

  template <class KeysOut, class ValuesOut>
  [[nodiscard]] hipError_t merge(const region& from, u64 begin, u64 middle, u64 end, KeysOut keys_out,
                                 [[maybe_unused]] ValuesOut values_out) const {
    const auto arrays = [&](auto* items, auto out) {
      return merge_arrays_of({"scratch", "scratch", "the output"}, items + begin, items + middle, out);
    };
    const auto values = [&] {
      if constexpr (has_values) {
        return arrays(from.values, values_out);
      } else {
        return values_;
      }
    };
    return detail::call({stream_, {tally_, tally_bytes}}, by_comparator<Config, by_codes<decltype(order())>>{{order()}},
                        two_inputs(middle - begin, end - middle), arrays(from.keys, keys_out), values());
  }

  radix_sort<Config> sort_;
  Keys keys_;
  Values values_;
  u128* probes_;
  u64* counts_;
  std::byte* tally_;
  hipStream_t stream_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
