// Floats of every kind as bits, each with its place in order. Nothing here computes with a float, so it holds under
// -ffast-math too.
#pragma once

#include <gtest/gtest.h>

#include <vector>
#include <wavesort/core/functional.hpp>

#include "support/device.hpp"

namespace wavesort::test {

/// The answers of the four comparators, a bit each.
template <class T>
__host__ __device__ unsigned float_answers(const T& a, const T& b) {
  return (less<>{}(a, b) ? 1U : 0U) | (less<T>{}(a, b) ? 2U : 0U) | (greater<>{}(a, b) ? 4U : 0U) |
         (greater<T>{}(a, b) ? 8U : 0U);
}

template <class T>
__global__ void compare_all_floats(const T* keys, unsigned* answers) {
  answers[blockIdx.x * blockDim.x + threadIdx.x] = float_answers(keys[blockIdx.x], keys[threadIdx.x]);
}

/// Compares every pair of zeros, denormals, ordinary numbers, infinities and NaNs, on the host and on the device.
template <class T>
void check_float_order(detail::u64 infinity) {
  using bits = detail::unsigned_of_size<sizeof(T)>;
  const detail::u64 sign = detail::u64{1} << (8 * sizeof(T) - 1);
  const detail::u64 least_normal = infinity & (~infinity + 1);
  constexpr int nan = 7;
  std::vector<bits> keys;
  std::vector<int> places;
  int place = 0;
  for (const detail::u64 magnitude : {detail::u64{0}, detail::u64{1}, least_normal - 1, least_normal, infinity / 2,
                                      infinity - 1, infinity, infinity + 1, infinity + least_normal / 2, sign - 1}) {
    keys.insert(keys.end(), {static_cast<bits>(magnitude), static_cast<bits>(magnitude | sign)});
    places.insert(places.end(), {place, place == nan ? nan : -place});
    if (place != nan) ++place;
  }

  const auto count = static_cast<unsigned>(keys.size());
  const device_array<bits> on_device(keys);
  const device_array<unsigned> answers(keys.size() * count);
  hipLaunchKernelGGL(compare_all_floats<T>, dim3(count), dim3(count), 0, nullptr,
                     reinterpret_cast<const T*>(on_device.data()), answers.data());
  require(hipDeviceSynchronize());
  const std::vector<unsigned> from_device = answers.read();
  for (unsigned pair = 0; pair < count * count; ++pair) {
    const int a = places[pair / count];
    const int b = places[pair % count];
    const unsigned expected = (a < b ? 3U : 0U) | (a != nan && (b == nan || a > b) ? 12U : 0U);
    SCOPED_TRACE(testing::Message() << std::hex << keys[pair / count] << " and " << keys[pair % count]);
    ASSERT_EQ(from_device[pair], expected);
    ASSERT_EQ(float_answers(detail::copy_bits<T>(keys[pair / count]), detail::copy_bits<T>(keys[pair % count])),
              expected);
  }
}

inline void check_every_float_order() {
  check_float_order<float>(0x7f80'0000);
  check_float_order<double>(0x7ff0'0000'0000'0000);
  check_float_order<half>(0x7c00);
  check_float_order<bfloat16>(0x7f80);
}

}  // namespace wavesort::test
