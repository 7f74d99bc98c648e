// The less usual types and forms of call that rocPRIM takes give the same bytes here.
#include <gtest/gtest.h>

#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <map>
#include <rocprim/rocprim.hpp>
#include <string>
#include <wavesort/wavesort.hpp>

#include "support/device.hpp"
#include "support/fields.hpp"
#include "support/random.hpp"

namespace compat_types {
namespace {

namespace test = wavesort::test;
using test::copied_by_hand;
using test::trade;

constexpr std::size_t n = 12'000;

using results = std::map<std::string, test::byte_vector>;

struct by_day_and_price {
  __host__ __device__ rocprim::tuple<std::int16_t&, float&> operator()(trade& key) const {
    return rocprim::tie(key.day, key.price);
  }
};

struct hundreds {
  unsigned first;

  __device__ unsigned operator[](std::ptrdiff_t i) const { return 100 * (first + static_cast<unsigned>(i)); }
};

/// An input whose items repeat and, as floats, are finite and not zero; and an output.
template <class T>
class arrays {
 public:
  arrays() {
    test::random_source random(sizeof(T));
    std::vector<std::uint16_t> bits(n * sizeof(T) / 2);
    for (std::uint16_t& each : bits) each = static_cast<std::uint16_t>((random() & 0xb0f3) | 0x0400);
    in_.buffer().write(bits.data());
  }

  [[nodiscard]] T* in() const { return in_.data(); }
  [[nodiscard]] T* out() const { return out_.data(); }
  [[nodiscard]] test::byte_vector result() const { return out_.buffer().read(); }

 private:
  test::device_array<T> in_{n};
  test::device_array<T> out_{n};
};

template <class Call>
void run(Call call) {
  std::size_t bytes = 0;
  test::require(call(nullptr, bytes));
  const test::device_buffer scratch(bytes);
  test::require(call(scratch.data(), bytes));
  test::require(hipDeviceSynchronize());
}

#if ROCPRIM_VERSION >= 400'200
namespace with_rocprim {
namespace library = rocprim;
#include "peers/rocprim_types/every_type.inc"
}  // namespace with_rocprim
#endif

namespace with_wavesort {
namespace library = wavesort;
#include "peers/rocprim_types/every_type.inc"  // NOLINT(readability-duplicate-include)
}  // namespace with_wavesort

TEST(Compatibility, EveryTypeAgreesWithRocprim) {
  int devices = 0;
  if (hipGetDeviceCount(&devices) != hipSuccess || devices == 0) GTEST_SKIP() << "there is no AMD GPU";
  const results ours = with_wavesort::every_type();
#if ROCPRIM_VERSION >= 400'200
  for (const auto& [name, expected] : with_rocprim::every_type()) EXPECT_TRUE(ours.at(name) == expected) << name;
#else
  GTEST_SKIP() << ours.size() << " calls ran, but a rocPRIM before 4.2 lacks some of them, so none is compared";
#endif
}

}  // namespace
}  // namespace compat_types
