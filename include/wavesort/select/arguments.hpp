// The arguments that the selections share.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <wavesort/core/codec.hpp>
#include <wavesort/groups/groups.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The keys or the indices of a selection. Its output has `width` items a group.
template <class Input, class Output>
struct selected : in_out<Input, Output> {
  u64 width;

  [[nodiscard]] memory_uses uses(const auto& groups) const {
    return {this->input.use(groups.read()), this->output.use({groups.most_groups() * width}, access::write)};
  }
};

template <class Input, class Output>
selected<Input, Output> with_width(const in_out<Input, Output>& arrays, u64 width) {
  return {arrays, width};
}

/// An input, with an output that may be a literal `nullptr`.
template <indexable Input, optional_output Output>
auto selected_keys(const char* input_name, Input input, [[maybe_unused]] const char* output_name,
                   [[maybe_unused]] Output output, u64 width) {
  if constexpr (indexable<Output>) {
    return with_width(pair_of(input_argument(input_name, input), output_argument(output_name, output)), width);
  } else {
    return with_width(pair_of(input_argument(input_name, input), array_argument<element_of<Input>*>{}), width);
  }
}

/// The same groups, for indices in which all bits set must be no position.
template <class Index, class Groups>
Groups with_missing_index(const Groups& groups) {
  return indexed_by<Index>(groups, std::is_unsigned_v<Index>);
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

/// It goes by the bits, since fast math assumes that there is no NaN.
[[nodiscard]] inline hipError_t check_fraction(const char* name, double fraction) {
  const auto bits = copy_bits<u64>(fraction);
  if (bits <= copy_bits<u64>(1.0) || bits == top_bit<u64>) return hipSuccess;
  return fail(hipErrorInvalidValue, "%s is %.*g, but must be from 0 to 1", name, digits_of(fraction), fraction);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
