// The library leaves some entries of an output unwritten, such as the padding of ragged rows. Python's outputs are new
// arrays, so those entries are given values here.
#pragma once

#include <wavesort/groups/each_position.hpp>

#include "kernels.hpp"

namespace wavesort::python {

/// Returns `body(word)`, with an unsigned integer of `bytes` bytes.
template <class Body>
auto with_word(std::size_t bytes, Body body) {
  if (bytes == 1) return body(std::uint8_t{});
  if (bytes == 2) return body(std::uint16_t{});
  return bytes == 4 ? body(std::uint32_t{}) : body(std::uint64_t{});
}

/// Copies the items that lie past a row's length, or outside all segments. With no input, it writes -1 there. If the
/// offsets leave the array, the library skips segments, so every item is copied.
template <class Word>
struct copy_padding {
  const Word* in;
  Word* out;
  detail::integer_array bounds;  ///< the lengths or the offsets
  bool has_offsets;
  std::ptrdiff_t segments;

  WAVESORT_DEVICE void operator()(const detail::group_span& row, std::uint64_t position) const {
    const std::int64_t begin = has_offsets ? bounds[0] : 0;
    const std::int64_t end = bounds[has_offsets ? segments : static_cast<std::ptrdiff_t>(row.number)];
    const bool is_valid = !has_offsets || (begin >= 0 && end <= static_cast<std::int64_t>(row.length));
    if (is_valid && static_cast<std::int64_t>(position) >= begin && static_cast<std::int64_t>(position) < end) return;
    out[row.in + position] = in != nullptr ? in[row.in + position] : static_cast<Word>(~Word{0});
  }
};

static inline void fill_padding(detail::launcher& gpu, const grouping& groups, std::size_t item_bytes, const void* in,
                                void* out) {
  if (out == nullptr) return;
  const bool has_offsets = groups.offsets.exists();
  const auto all = rows(groups.outer, groups.length).groups;
  with_word(item_bytes, [&](auto word) {
    using bits = decltype(word);
    const copy_padding<bits> copy{static_cast<const bits*>(in), static_cast<bits*>(out),
                                  erased(has_offsets ? groups.offsets : groups.lengths), has_offsets,
                                  static_cast<std::ptrdiff_t>(groups.segments)};
    detail::for_each_position(gpu, "copy padding", all, all.length, copy);
  });
}

/// Call this before the library's function. A key that a selection does not find is zero.
static inline hipError_t fill_unwritten(detail::launcher& gpu, const request& call) {
  const grouping& groups = call.groups;
  if (call.is_selection() && gpu.ok()) {
    const std::size_t bytes = groups.count() * (call.what == function::top_k ? call.k : 1) * bytes_of(call.key_type);
    return detail::check_runtime("clearing an output", hipMemsetAsync(call.keys_out, 0, bytes, gpu.stream()));
  }
  fill_padding(gpu, groups, bytes_of(call.key_type), call.keys_in, call.keys_out);
  fill_padding(gpu, groups, call.value_bytes, call.values_in, call.values_out);
  return gpu.error();
}

}  // namespace wavesort::python
