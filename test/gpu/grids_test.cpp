// More tiles or buffers than a launch has blocks, for the sorts that the table of sorters lacks.
#include <gtest/gtest.h>

#include <wavesort/device/batched_sort.hpp>
#include <wavesort/device/merge.hpp>

#include "support/device.hpp"
#include "support/random.hpp"

namespace wavesort::test {
namespace {

constexpr unsigned run_length = 64;
constexpr u32 run_count = detail::launcher::max_blocks + 12'345;
constexpr u32 run_items = run_count * run_length;

/// A block takes one run.
struct run_a_block : default_config {
  static constexpr tile_shape tile{run_length, 1};
  static constexpr tile_shape on_chip{run_length, 1};
};

struct all_run_lengths {
  __host__ __device__ unsigned operator[](std::ptrdiff_t /*i*/) const { return run_length; }
};

/// Every key is its own position once each run is sorted.
__global__ void write_reversed_runs(u32* keys, u32** runs) {
  for (u32 i = blockIdx.x * blockDim.x + threadIdx.x; i < run_items; i += gridDim.x * blockDim.x) {
    keys[i] = i ^ (run_length - 1);
    if (i % run_length == 0) runs[i / run_length] = keys + i;
  }
}

__global__ void count_out_of_place(const u32* keys, u32* wrong) {
  u32 mine = 0;
  for (u32 i = blockIdx.x * blockDim.x + threadIdx.x; i < run_items; i += gridDim.x * blockDim.x) {
    mine += keys[i] != i ? 1U : 0U;
  }
  atomicAdd(wrong, mine);
}

class ReversedRuns : public testing::Test {
 protected:
  void SetUp() override {
    hipLaunchKernelGGL(write_reversed_runs, 1024, 256, 0, nullptr, keys.data(), runs.data());
    require(hipGetLastError());
    require(hipDeviceSynchronize());
  }

  [[nodiscard]] u32 out_of_place() const {
    const device_array<u32> wrong(std::vector<u32>{0});
    hipLaunchKernelGGL(count_out_of_place, 1024, 256, 0, nullptr, keys.data(), wrong.data());
    require(hipGetLastError());
    return wrong.read()[0];
  }

  device_array<u32> keys{run_items};
  device_array<u32*> runs{run_count};
};

TEST_F(ReversedRuns, AreSortedAsABatch) {
  submit(submission::direct, [&](hipStream_t stream) {
    return batched_sort_keys<run_a_block>(runs.data(), all_run_lengths{}, run_count, {.stream = stream});
  });
  EXPECT_EQ(out_of_place(), 0U);
}

TEST_F(ReversedRuns, AreSortedByMergeSort) {
  submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
    return merge_sort<run_a_block>(scratch, bytes, keys.data(), keys.data(), run_items, less<>{}, stream);
  });
  EXPECT_EQ(out_of_place(), 0U);
}

}  // namespace
}  // namespace wavesort::test
