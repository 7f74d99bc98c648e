// Sorts (key, value) pairs on the device, and checks the result against std::stable_sort.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>
#include <wavesort/wavesort.hpp>

namespace {

void check(hipError_t error, const char* action) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "Could not %s: %s. %s\n", action, hipGetErrorString(error), wavesort::last_error_message());
  std::exit(EXIT_FAILURE);
}

std::uint32_t* to_device(const std::vector<std::uint32_t>& host) {
  const std::size_t bytes = host.size() * sizeof(std::uint32_t);
  void* device = nullptr;
  check(hipMalloc(&device, bytes), "allocate");
  check(hipMemcpy(device, host.data(), bytes, hipMemcpyHostToDevice), "copy to the device");
  return static_cast<std::uint32_t*>(device);
}

std::vector<std::uint32_t> to_host(const std::uint32_t* device, std::size_t n) {
  std::vector<std::uint32_t> host(n);
  check(hipMemcpy(host.data(), device, n * sizeof(std::uint32_t), hipMemcpyDeviceToHost), "copy to the host");
  return host;
}

}  // namespace

int main() {
  constexpr std::size_t n = 100'000;
  std::printf("Sorting %zu pairs with wavesort %d.%d.%d. Platform: %s\n", n, WAVESORT_VERSION_MAJOR,
              WAVESORT_VERSION_MINOR, WAVESORT_VERSION_PATCH, wavesort::detail::platform_name);

  // The keys are hashes of ids, of which a few are very common. Each value is its pair's position, so the check also
  // shows that the sort is stable.
  std::vector<std::uint32_t> keys(n);
  std::vector<std::uint32_t> values(n);
  std::mt19937 random(1);
  std::generate(keys.begin(), keys.end(), [&] {
    const auto ids = 1U << random() % 20;
    return static_cast<std::uint32_t>(random() % ids * 2'654'435'761U);
  });
  std::iota(values.begin(), values.end(), 0U);
  std::uint32_t* device_keys = to_device(keys);
  std::uint32_t* device_values = to_device(values);

  // The first call asks how much scratch memory the sort needs. The second sorts, here in place.
  void* scratch = nullptr;
  std::size_t bytes = 0;
  check(wavesort::radix_sort_pairs(scratch, bytes, device_keys, device_keys, device_values, device_values, n),
        "size the scratch");
  check(hipMalloc(&scratch, bytes), "allocate");
  check(wavesort::radix_sort_pairs(scratch, bytes, device_keys, device_keys, device_values, device_values, n), "sort");

  const std::vector<std::uint32_t> sorted_keys = to_host(device_keys, n);
  const std::vector<std::uint32_t> sorted_values = to_host(device_values, n);
  check(hipFree(scratch), "free");
  check(hipFree(device_keys), "free");
  check(hipFree(device_values), "free");

  std::stable_sort(values.begin(), values.end(), [&](std::uint32_t a, std::uint32_t b) { return keys[a] < keys[b]; });
  for (std::size_t i = 0; i < n; ++i) {
    if (sorted_keys[i] != keys[values[i]] || sorted_values[i] != values[i]) {
      std::fprintf(stderr, "Wrong: pair %zu is (%u, %u) and should be (%u, %u).\n", i, sorted_keys[i], sorted_values[i],
                   keys[values[i]], values[i]);
      return EXIT_FAILURE;
    }
  }
  std::printf("From (%u, %u) to (%u, %u), every pair is where std::stable_sort puts it.\n", sorted_keys.front(),
              sorted_values.front(), sorted_keys.back(), sorted_values.back());
  return EXIT_SUCCESS;
}
