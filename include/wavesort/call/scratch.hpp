// Carves a caller's scratch into arrays.
#pragma once

#include <wavesort/core/utility.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A bump allocator. A plan takes all its arrays from it in one function. Run on null it measures, and on memory it
/// also places.
class scratch_layout {
 public:
  /// A cache line or two on every GPU, so that arrays start as `hipMalloc`'s would.
  static constexpr std::size_t alignment = 256;

  explicit scratch_layout(void* scratch)
      : base_(static_cast<std::byte*>(scratch)),
        skipped_((alignment - reinterpret_cast<std::uintptr_t>(scratch) % alignment) % alignment) {}

  template <class T>
  T* take(u64 count) {
    const std::size_t offset = skipped_ + used_;
    used_ += ceil_div<std::size_t>(count * sizeof(T), alignment) * alignment;
    return base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + offset);
  }

  /// Lets two sets of arrays share memory. `other` must have begun as a copy of this layout, and its later arrays must
  /// never be in use at the same time as this layout's.
  void overlay(const scratch_layout& other) { used_ = larger(used_, other.used_); }

  [[nodiscard]] bool is_empty() const { return used_ == 0; }
  /// The size to report. It is never zero, and is enough for scratch at any address.
  [[nodiscard]] std::size_t bytes() const { return used_ + alignment; }

 private:
  std::byte* base_;
  std::size_t skipped_;
  std::size_t used_ = 0;
};

/// Gives the keys and the values of a sort a spare copy of their `n` items.
template <class Keys, class Values>
void take_spare(scratch_layout& layout, Keys& keys, Values& values, u64 n) {
  keys.spare = layout.take<typename Keys::piece>(n);
  values.spare = layout.take<typename Values::piece>(n * Values::pieces);
}

/// Takes an output array from scratch for keys that the caller does not want back. Their output type is always a
/// pointer.
template <class Keys>
void take_output([[maybe_unused]] scratch_layout& layout, [[maybe_unused]] Keys& keys, [[maybe_unused]] u64 n) {
  if constexpr (std::is_pointer_v<decltype(keys.output)>)
    keys.output = layout.take<std::remove_pointer_t<decltype(keys.output)>>(n);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
