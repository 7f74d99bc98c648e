// The fences between the blocks of one launch, apart from any sort, whose plan may never read a stale line.
#include <gtest/gtest.h>

#include <numeric>
#include <vector>
#include <wavesort/launch/launcher.hpp>

#include "support/device.hpp"

namespace wavesort::test::handover {
namespace {

/// Each block doubles a word of its own, which brings its neighbours' old words into its caches. The last to finish
/// copies them all.
struct double_and_copy {
  unsigned* words;
  unsigned* copies;
  unsigned* blocks_done;

  template <detail::gpu_family>
  struct on {
    static constexpr unsigned threads = 128;
    static constexpr tile_shape shape{threads, 1, 1};
    struct storage {};

    static WAVESORT_DEVICE void run(const double_and_copy& self, storage& /*shared*/) {
      if (threadIdx.x == threads - 1) self.words[blockIdx.x] *= 2;  // not in the wave that takes the fences
      bool is_last = false;
      detail::block_release([&] { is_last = atomicAdd(self.blocks_done, 1U) == gridDim.x - 1; });
      if (!detail::barrier_any(is_last)) return;
      detail::block_acquire();
      for (unsigned i = threadIdx.x; i < gridDim.x; i += threads) self.copies[i] = self.words[i];
    }
  };
};

TEST(Handover, ShowsTheLastBlockWhatEveryOtherWrote) {
  for (unsigned blocks = 1; blocks <= 256; blocks += 1 + blocks / 4) {
    std::vector<unsigned> expected(blocks);
    std::iota(expected.begin(), expected.end(), 1U);
    const device_array<unsigned> words(expected);
    const device_array<unsigned> copies(blocks);
    const device_array<unsigned> blocks_done(std::vector{0U});
    submit(submission::direct, [&](hipStream_t stream) {
      detail::launcher gpu(stream, false);
      gpu.launch("double and copy", blocks, double_and_copy{words.data(), copies.data(), blocks_done.data()});
      return gpu.error();
    });
    for (unsigned& word : expected) word *= 2;
    EXPECT_EQ(copies.read(), expected) << blocks << " blocks";
  }
}

}  // namespace
}  // namespace wavesort::test::handover
