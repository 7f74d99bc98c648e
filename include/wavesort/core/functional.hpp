// Function objects that device code can call.
#pragma once

#include <concepts>
#include <wavesort/platform/platform.hpp>

namespace wavesort {

template <class T = void>
struct less {
  WAVESORT_HOST_DEVICE constexpr bool operator()(const T& a, const T& b) const { return a < b; }
};

template <>
struct less<void> {
  template <class A, class B>
  WAVESORT_HOST_DEVICE constexpr bool operator()(const A& a, const B& b) const {
    return a < b;
  }
};

template <class T = void>
struct greater {
  WAVESORT_HOST_DEVICE constexpr bool operator()(const T& a, const T& b) const { return a > b; }
};

template <>
struct greater<void> {
  template <class A, class B>
  WAVESORT_HOST_DEVICE constexpr bool operator()(const A& a, const B& b) const {
    return a > b;
  }
};

template <class T = void>
struct plus {
  WAVESORT_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const { return static_cast<T>(a + b); }
};

template <>
struct plus<void> {
  template <class A, class B>
  WAVESORT_HOST_DEVICE constexpr auto operator()(const A& a, const B& b) const {
    return a + b;
  }
};

namespace detail {

template <class Op, class T>
concept sum_of = std::same_as<Op, plus<>> || std::same_as<Op, plus<T>>;

}  // namespace detail
}  // namespace wavesort
