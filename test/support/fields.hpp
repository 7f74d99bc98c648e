// Structs as the peers' users have them, and a tuple for a decomposer on any platform.
#pragma once

#include <cstdint>
#include <wavesort/platform/platform.hpp>

namespace wavesort::test {

/// It orders by `day` and then by `price`. `label` takes no part, but must arrive.
struct trade {
  float price;
  std::int16_t day;
  std::uint16_t label;

  friend bool operator==(const trade&, const trade&) = default;
};

struct copied_by_hand {
  int number;
  int twice;

  __host__ __device__ copied_by_hand(int value = 0) : number(value), twice(2 * value) {}
  // NOLINTBEGIN(modernize-use-equals-default, bugprone-unhandled-self-assignment): that is the point
  __host__ __device__ copied_by_hand(const copied_by_hand& other) : number(other.number), twice(other.twice) {}
  __host__ __device__ copied_by_hand& operator=(const copied_by_hand& other) {
    number = other.number;
    twice = other.twice;
    return *this;
  }
  // NOLINTEND(modernize-use-equals-default, bugprone-unhandled-self-assignment)

  __host__ __device__ bool operator<(const copied_by_hand& other) const { return number < other.number; }
  __host__ __device__ copied_by_hand operator+(const copied_by_hand& other) const { return number + other.number; }
  bool operator==(const copied_by_hand&) const = default;
};

template <class First, class Second>
struct two_fields {
  First first;
  Second second;
};

template <std::size_t Index, class First, class Second>
__host__ __device__ auto& get(const two_fields<First, Second>& fields) {
  if constexpr (Index == 0) {
    return fields.first;
  } else {
    return fields.second;
  }
}

}  // namespace wavesort::test
