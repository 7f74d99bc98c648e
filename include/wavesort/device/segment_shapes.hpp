// Segments and rows, as shapes for `radix_call`.
#pragma once

#include <wavesort/device/radix_call.hpp>
#include <wavesort/radix/group_sort.hpp>

namespace wavesort::detail {

template <class Config>
constexpr plan_settings segment_settings() {
  static_assert(Config::small_segment <= max_small_segment, "wavesort: small_segment is at most 256");
  static_assert(Config::algorithm != radix_algorithm::lsd_multi_level,
                "wavesort: lsd_multi_level sorts one array; large segments need look-back");
  return settings_of<Config>();
}

template <class Begins, class Ends>
struct segment_shape {
  static constexpr bool writes_everything = false;

  i64 n;
  i64 count;
  Begins begins;
  Ends ends;

  [[nodiscard]] hipError_t check() const {
    const hipError_t error = check_count("n", n);
    return error != hipSuccess ? error : check_count("the number of segments", count);
  }
  [[nodiscard]] u64 items() const { return static_cast<u64>(n); }
  [[nodiscard]] bool is_empty() const { return n == 0 || count == 0; }
  [[nodiscard]] std::array<memory_use, 2> reads() const {
    return {use_of("begins", begins, static_cast<u64>(count), access::read),
            use_of("ends", ends, static_cast<u64>(count), access::read)};
  }

  template <class Job>
  [[nodiscard]] static bool needs_spare() {
    return true;
  }

  template <class Job, class Config>
  [[nodiscard]] auto plan(scratch_layout& layout) const {
    return segmented_sort<Job, segment_offsets<Begins, Ends>>(layout, {begins, ends, static_cast<u64>(count), items()},
                                                              segment_settings<Config>());
  }

  template <class Plan>
  [[nodiscard]] static hipError_t before(const Plan& plan, launcher& run) {
    return run.debug() ? plan.check_segments(run) : run.error();
  }
};

template <count_type Size, count_type Count, offset_range Begins, offset_range Ends>
auto make_segment_shape(Size n, Count count, Begins begins, Ends ends) {
  return segment_shape<decltype(erase_offsets(begins)), decltype(erase_offsets(ends))>{
      saturated(n), saturated(count), erase_offsets(begins), erase_offsets(ends)};
}

struct row_shape {
  static constexpr bool writes_everything = false;

  i64 count;
  i64 length;

  [[nodiscard]] hipError_t check() const {
    hipError_t error = check_count("the number of rows", count);
    if (error == hipSuccess) error = check_count("the length of a row", length);
    if (error != hipSuccess || is_empty() || rows().count <= max_count / rows().length) return error;
    return fail(hipErrorInvalidValue, "%" PRId64 " rows of %" PRId64 " are more than %" PRIu64 " items", count, length,
                max_count);
  }
  [[nodiscard]] equal_rows rows() const { return {static_cast<u64>(count), static_cast<u64>(length)}; }
  [[nodiscard]] u64 items() const { return rows().count * rows().length; }
  [[nodiscard]] bool is_empty() const { return count == 0 || length == 0; }
  [[nodiscard]] static std::array<memory_use, 2> reads() { return {}; }

  template <class Job>
  [[nodiscard]] bool needs_spare() const {
    return row_sort<Job>::needs_spare(rows());
  }

  template <class Job, class Config>
  [[nodiscard]] auto plan(scratch_layout& layout) const {
    return row_sort<Job>(layout, rows(), segment_settings<Config>());
  }

  template <class Plan>
  [[nodiscard]] static hipError_t before(const Plan& /*plan*/, const launcher& run) {
    return run.error();
  }
};

}  // namespace wavesort::detail
