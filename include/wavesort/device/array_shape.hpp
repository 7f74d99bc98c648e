// One array, as a shape for `radix_call`.
#pragma once

#include <wavesort/device/radix_call.hpp>
#include <wavesort/radix/array_sort.hpp>
#include <wavesort/radix/multi_level_sort.hpp>

namespace wavesort::detail {

/// `Config` with MSB forced.
template <class Config>
struct as_msb : Config {
  static constexpr radix_algorithm algorithm = radix_algorithm::msb;
};

struct array_shape {
  static constexpr bool writes_everything = true;

  i64 n;
  integer_array live;  ///< if it has a type, the count is on the device and `n` is the capacity

  template <count_type Count>
  explicit array_shape(Count count, integer_array live_count = {}) : n(saturated(count)), live(live_count) {}

  [[nodiscard]] hipError_t check() const { return check_count(live.element_bytes() == 0 ? "n" : "capacity", n); }
  [[nodiscard]] u64 items() const { return static_cast<u64>(n); }
  [[nodiscard]] bool is_empty() const { return n == 0; }
  [[nodiscard]] std::array<memory_use, 2> reads() const { return {use_of("the count", live, 1, access::read)}; }

  template <class Job>
  [[nodiscard]] static bool needs_spare() {
    return true;
  }

  template <class Job, class Config>
  [[nodiscard]] auto plan(scratch_layout& layout) const {
    if constexpr (Config::algorithm == radix_algorithm::lsd_multi_level) {
      return multi_level_sort<Job, table_scan_tile<Config>>(layout, {items(), live}, digit_bits_of<Config>());
    } else {
      return array_sort<Job, Config::algorithm>(layout, {items(), live}, settings_of<Config>());
    }
  }

  template <class Plan>
  [[nodiscard]] static hipError_t before(const Plan& /*plan*/, const launcher& run) {
    return run.error();
  }
};

}  // namespace wavesort::detail
