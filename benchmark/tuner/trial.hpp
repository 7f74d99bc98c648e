// What the driver asks of a candidate, which is a shared object with one shape of one kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <wavesort/platform/platform.hpp>

namespace tuner {

/// Sort each of `rows` rows of `length` items, on the default stream. A pass is given one row.
struct trial {
  void* keys_in;
  void* keys_out;
  void* values_in;
  void* values_out;
  void* scratch;
  std::size_t scratch_bytes;
  std::uint64_t rows;
  std::uint64_t length;
  bool floats;
  hipEvent_t start;  ///< for the candidate to record just ahead of the kernel under test
};

}  // namespace tuner

extern "C" __attribute__((visibility("default"))) hipError_t run_candidate(const tuner::trial& trial);
