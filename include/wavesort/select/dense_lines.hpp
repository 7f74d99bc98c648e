// Transposes the lines along an axis into rows in scratch, so that no selection kernel needs a stride.
#pragma once

#include <wavesort/call/scratch.hpp>
#include <wavesort/groups/groups.hpp>
#include <wavesort/groups/transpose.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The constructor reserves the scratch. Lines that are already contiguous rows are not copied.
template <class Input>
class dense_lines {
  using key = element_of<Input>;

 public:
  dense_lines(scratch_layout& layout, const axis_lines& lines, const array_argument<Input>& input)
      : lines_(lines), input_(input), spare_(layout.take<key>(skips_transpose() ? 0 : lines.items())) {}

  [[nodiscard]] array_argument<const key*> rows() const {
    if constexpr (std::is_pointer_v<Input>) {
      if (skips_transpose()) return input_;
    }
    return {input_.name, spare_};
  }

  /// Returns a plan that transposes the lines and then runs `on_rows`.
  template <class Plan>
  [[nodiscard]] auto followed_by(Plan on_rows) const {
    return [*this, on_rows](auto& gpu) mutable {
      this->fill(gpu);
      on_rows(gpu);
    };
  }

 private:
  void fill(launcher& gpu) const {
    if (skips_transpose()) return;
    transpose_matrices(gpu, make_buffers<bits_of<key>>(input_.items, spare_, spare_), side::input, side::spare,
                       lines_.outer, lines_.longest(), lines_.inner);
  }

  [[nodiscard]] bool skips_transpose() const {
    return (std::is_pointer_v<Input> && lines_.inner == 1) || lines_.items() == 0;
  }

  axis_lines lines_;
  array_argument<Input> input_;
  key* spare_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
