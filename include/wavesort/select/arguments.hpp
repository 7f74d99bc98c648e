// The array arguments and the argument checks that `top_k`, `select_nth` and `top_p` share.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <wavesort/core/codec.hpp>
#include <wavesort/groups/groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The input and output of a selection's keys or indices. The output has `width` items per group.
template <class Input, class Output>
struct selection_arrays : in_out<Input, Output> {
  u64 width;

  [[nodiscard]] memory_uses uses(const auto& groups) const {
    return {this->input.use(groups.read()), this->output.use({groups.max_groups() * width}, access::write)};
  }
};

template <class Input, class Output>
selection_arrays<Input, Output> with_width(const in_out<Input, Output>& arrays, u64 width) {
  return {arrays, width};
}

/// Pairs an input with its output. The caller may omit the output by passing a literal `nullptr`.
template <indexable Input, optional_output Output>
auto selected_keys(const char* input_name, Input input, [[maybe_unused]] const char* output_name,
                   [[maybe_unused]] Output output, u64 width) {
  if constexpr (indexable<Output>) {
    return with_width(pair_of(input_argument(input_name, input), output_argument(output_name, output)), width);
  } else {
    return with_width(pair_of(input_argument(input_name, input), array_argument<element_of<Input>*>{}), width);
  }
}

/// Returns the groups with a limit on their length, so that `Index` can hold every position. An index with all bits set
/// denotes a missing item, so an unsigned `Index` must keep that value free.
template <class Index, class Groups>
Groups with_missing_index(const Groups& groups) {
  return indexed_by<Index>(groups, std::is_unsigned_v<Index>);
}

/// The precision at which `%g` prints `number` so that it reads back exactly.
inline int round_trip_digits(double number) {
  int digits = std::numeric_limits<double>::digits10;
  for (std::array<char, 32> text{}; digits < std::numeric_limits<double>::max_digits10; ++digits) {
    static_cast<void>(std::snprintf(text.data(), text.size(), "%.*g", digits, number));
    if (copy_bits<u64>(std::strtod(text.data(), nullptr)) == copy_bits<u64>(number)) break;
  }
  return digits;
}

/// Checks that `fraction` lies in [0, 1]. It compares the bits, because -ffast-math assumes that there are no NaNs.
[[nodiscard]] inline hipError_t check_fraction(const char* name, double fraction) {
  const auto bits = copy_bits<u64>(fraction);
  if (bits <= copy_bits<u64>(1.0) || bits == top_bit<u64>) return hipSuccess;
  return fail(hipErrorInvalidValue, "%s is %.*g, but must be from 0 to 1", name, round_trip_digits(fraction), fraction);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
