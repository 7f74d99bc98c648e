// Code for rocPRIM moves to wavesort by a change of namespace, and gives the same bytes.
#include <gtest/gtest.h>

#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <map>
#include <rocprim/rocprim.hpp>
#include <string>
#include <wavesort/wavesort.hpp>

#include "support/device.hpp"
#include "support/random.hpp"

namespace compat {
namespace {

namespace test = wavesort::test;

constexpr unsigned segment_count = 500;
constexpr unsigned n = segment_count * segment_count;

struct square {
  __host__ __device__ unsigned operator()(unsigned i) const { return i * i; }
};

using results = std::map<std::string, test::byte_vector>;

/// The arrays that the calls work on, and what each call left in them.
class workspace {
  /// The two halves of each double buffer, in the order of the members below.
  std::array<test::device_buffer, 8> memory_;

 public:
  rocprim::double_buffer<rocprim::half> halves;
  rocprim::double_buffer<rocprim::bfloat16> bfloats;
  rocprim::double_buffer<unsigned> numbers;
  rocprim::double_buffer<unsigned> values;
  hipStream_t stream = nullptr;
  results recorded;

  /// For a call that reads `current()` and writes `alternate()`.
  template <class Call>
  void record(const std::string& name, Call call) {
    run(call);
    for (const test::device_buffer& each : memory_) append(name, each);
  }

  /// For a call on double buffers. Which half is current afterwards is each library's own choice.
  template <class Call>
  void record_current(const std::string& name, Call call) {
    run(call);
    for (const void* current : std::array<const void*, 3>{halves.current(), bfloats.current(), values.current()}) {
      for (const test::device_buffer& each : memory_) {
        if (each.data() == current) append(name + " on double buffers", each);
      }
    }
  }

 private:
  template <class Call>
  void run(Call call) {
    halves = fresh<rocprim::half>(0);
    bfloats = fresh<rocprim::bfloat16>(2);
    numbers = fresh<unsigned>(4);
    values = fresh<unsigned>(6);
    std::size_t bytes = 0;
    test::require(call(nullptr, bytes));
    const test::device_buffer scratch(bytes);
    test::require(call(scratch.data(), bytes));
    test::require(hipDeviceSynchronize());
  }

  /// Items repeat. As floats they are finite and not zero, since rocPRIM's order of the two zeros varies by version.
  template <class T>
  rocprim::double_buffer<T> fresh(std::size_t slot) {
    test::random_source random(slot);
    std::vector<std::uint16_t> bits(n * sizeof(T) / 2);
    for (std::uint16_t& each : bits) each = static_cast<std::uint16_t>((random() & 0xb0f3) | 0x0400);
    for (const std::size_t half : {slot, slot + 1}) memory_[half] = test::device_buffer(n * sizeof(T));
    memory_[slot].write(bits.data());
    return {reinterpret_cast<T*>(memory_[slot].data()), reinterpret_cast<T*>(memory_[slot + 1].data())};
  }

  void append(const std::string& name, const test::device_buffer& array) {
    const test::byte_vector bytes = array.read();
    recorded[name].insert(recorded[name].end(), bytes.begin(), bytes.end());
  }
};

namespace with_rocprim {
namespace library = rocprim;
#include "peers/rocprim/every_call.inc"
}  // namespace with_rocprim

namespace with_wavesort {
namespace library = wavesort;
#include "peers/rocprim/every_call.inc"  // NOLINT(readability-duplicate-include)
}  // namespace with_wavesort

/// They mean our default, and so share its kernels.
template <class... Configs>
constexpr bool are_ignored = (std::same_as<wavesort::detail::own_config<Configs>, wavesort::default_config> && ...);

using peer_tile = rocprim::kernel_config<256, 4>;
[[maybe_unused]] constexpr auto peer_load = rocprim::block_load_method::block_load_transpose;
[[maybe_unused]] constexpr auto peer_store = rocprim::block_store_method::block_store_transpose;
[[maybe_unused]] constexpr auto peer_scan = rocprim::block_scan_algorithm::using_warp_scan;
static_assert(
    are_ignored<rocprim::default_config, peer_tile, rocprim::merge_config<256, 4>, rocprim::merge_sort_config<256>>);
#if ROCPRIM_VERSION >= 400'000
static_assert(are_ignored<rocprim::radix_sort_config<>, rocprim::segmented_radix_sort_config<6, peer_tile>,
                          rocprim::scan_config<256, 4, peer_load, peer_store, peer_scan>>);
#elif ROCPRIM_VERSION < 201'100
static_assert(are_ignored<rocprim::radix_sort_config<6, 4, peer_tile, peer_tile>,
                          rocprim::segmented_radix_sort_config<6, 4, peer_tile>,
                          rocprim::scan_config<256, 4, true, peer_load, peer_store, peer_scan>>);
#endif

TEST(Compatibility, EveryTwoCallFunctionAgreesWithRocprim) {
  int devices = 0;
  if (hipGetDeviceCount(&devices) != hipSuccess || devices == 0) {
    GTEST_SKIP() << "there is no AMD GPU, so both versions were compiled and linked, but not run";
  }
  const results ours = with_wavesort::every_call();
  for (const auto& [name, expected] : with_rocprim::every_call()) EXPECT_TRUE(ours.at(name) == expected) << name;
}

}  // namespace
}  // namespace compat
