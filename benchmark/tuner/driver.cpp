// Checks and times candidates. It prints the GPU's table, its limit on shared memory and its name, and then answers
// each line "KEY_BYTES VALUE_BYTES ITEMS LENGTHS LENGTH... PATH" with a line of median times in milliseconds.
// A candidate that fails, hangs or sorts wrongly ends the process, since the GPU's state is then in doubt.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>
#include <wavesort/core/utility.hpp>

#include "trial.hpp"

namespace tuner {
namespace {

namespace detail = wavesort::detail;
using detail::u128;
using detail::u32;
using detail::u64;
using counter = unsigned long long;  // the 64-bit type that atomicAdd takes

constexpr unsigned blocks = 2048;
constexpr unsigned threads = 256;

void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::cout << "error: " << otherwise << '\n' << std::flush;
  std::_Exit(1);
}

void check(hipError_t error) { require(error == hipSuccess, hipGetErrorString(error)); }

/// `repeated` has from 4 to 512 copies of a key, by row, so it tests stability and the path for crowded bins.
enum class keys { repeated, uniform, normal };

struct widths {
  unsigned key;
  unsigned value;
};

__device__ u64 mix(u64 x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 32) * 0xbf58476d1ce4e5b9;
  return x ^ x >> 29;
}

template <class Body>
__device__ auto at_width(unsigned bytes, void* items, Body body) {
  if (bytes == 1) return body(static_cast<detail::u8*>(items));
  if (bytes == 2) return body(static_cast<detail::u16*>(items));
  if (bytes == 4) return body(static_cast<u32*>(items));
  if (bytes == 8) return body(static_cast<u64*>(items));
  return body(static_cast<u128*>(items));
}

__device__ u128 load(void* items, unsigned bytes, u64 i) {
  return at_width(bytes, items, [=](auto* typed) { return u128{typed[i]}; });
}

__device__ double load_real(void* items, unsigned bytes, u64 i) {
  if (bytes == 2) return __half2float(static_cast<wavesort::half*>(items)[i]);
  return bytes == 4 ? static_cast<float*>(items)[i] : static_cast<double*>(items)[i];
}

/// Every word of a value is the item's position.
__global__ void fill(trial t, widths bytes, keys kind) {
  for (u64 i = blockIdx.x * threads + threadIdx.x; i < t.rows * t.length; i += u64{blocks} * threads) {
    const u64 bits = mix(kind == keys::repeated ? mix(i) % ((t.length >> (2 + i / t.length % 8)) + 2) : mix(i));
    if (kind == keys::normal) {
      const auto unit = [](u64 random) { return static_cast<double>(random >> 11 | 1) * 0x1p-53; };
      const double normal = sqrt(-2 * log(unit(bits))) * cospi(2 * unit(mix(bits)));
      if (bytes.key == 2) static_cast<wavesort::half*>(t.keys_in)[i] = __float2half(static_cast<float>(normal));
      if (bytes.key == 4) static_cast<float*>(t.keys_in)[i] = static_cast<float>(normal);
      if (bytes.key == 8) static_cast<double*>(t.keys_in)[i] = normal;
    } else {
      at_width(bytes.key, t.keys_in,
               [=]<class T>(T* typed) { typed[i] = static_cast<T>(u128{mix(bits)} << 64 | bits); });
    }
    const unsigned words = bytes.value / 4;
    for (unsigned word = 0; word < words; ++word)
      static_cast<u32*>(t.values_in)[i * words + word] = static_cast<u32>(i);
  }
}

/// Adds to `faults[0]` the items that are out of order, unstable or parted from their values, and to `faults[1]` a hash
/// of each row's output keys less that of its input keys.
__global__ void verify(trial t, widths bytes, counter* faults) {
  counter misplaced = 0;
  counter difference = 0;
  for (u64 i = blockIdx.x * threads + threadIdx.x; i < t.rows * t.length; i += u64{blocks} * threads) {
    const u64 row = i / t.length;
    const auto hash = [&](u128 x) { return mix(mix(mix(row) + static_cast<u64>(x)) + static_cast<u64>(x >> 64)); };
    const auto less = [&](u64 a, u64 b) {
      return t.floats ? load_real(t.keys_out, bytes.key, a) < load_real(t.keys_out, bytes.key, b)
                      : load(t.keys_out, bytes.key, a) < load(t.keys_out, bytes.key, b);
    };
    const u128 key = load(t.keys_out, bytes.key, i);
    difference += hash(key) - hash(load(t.keys_in, bytes.key, i));
    const bool follows = i != row * t.length;
    bool right = !follows || !less(i, i - 1);
    if (bytes.value != 0) {
      const u128 value = load(t.values_out, bytes.value, i);
      const auto source = static_cast<u32>(value);
      right = right && source / t.length == row && key == load(t.keys_in, bytes.key, source) &&
              value == load(t.values_in, bytes.value, source) &&
              (!follows || less(i - 1, i) || static_cast<u32>(load(t.values_out, bytes.value, i - 1)) < source);
    }
    misplaced += right ? 0 : 1;
  }
  atomicAdd(&faults[0], misplaced);
  atomicAdd(&faults[1], difference);
}

class bench {
 public:
  bench() {
    check(hipMalloc(&faults_, 2 * sizeof(counter)));
    for (hipEvent_t& event : events_) check(hipEventCreate(&event));
  }

  void make_room(widths bytes, u64 items) {
    bytes_ = bytes;
    items_ = items;
    const std::size_t room = items * std::max(bytes.key, bytes.value);
    if (room <= room_) return;
    room_ = room;
    trial_.scratch_bytes = 3 * room + (4U << 20);
    for (void** array : {&trial_.keys_in, &trial_.keys_out, &trial_.values_in, &trial_.values_out, &trial_.scratch}) {
      check(hipFree(*array));
      check(hipMalloc(array, array == &trial_.scratch ? trial_.scratch_bytes : room));
    }
  }

  /// The runs are queued together, so that a host busy with compilers leaves no gaps in them.
  float median_time(decltype(run_candidate)* candidate, keys kind, u64 length, std::size_t runs = most_runs) {
    trial_.rows = items_ / length;
    trial_.length = length;
    trial_.floats = kind == keys::normal;
    for (void* output : {trial_.keys_out, trial_.values_out}) check(hipMemsetAsync(output, 0xa5, room_, nullptr));
    check(hipMemsetAsync(faults_, 0, 2 * sizeof(counter), nullptr));
    fill<<<blocks, threads>>>(trial_, bytes_, kind);
    for (std::size_t i = 0; i < runs; ++i) {
      trial_.start = events_[2 * i];
      check(candidate(trial_));
      check(hipEventRecord(events_[2 * i + 1], nullptr));
    }
    verify<<<blocks, threads>>>(trial_, bytes_, faults_);
    check(hipGetLastError());
    counter faults[2]{};
    check(hipMemcpy(faults, faults_, sizeof faults, hipMemcpyDeviceToHost));
    require(faults[1] == 0, "keys were lost");
    require(faults[0] == 0, "items are misplaced");

    std::vector<float> times(runs);
    for (std::size_t i = 0; i < runs; ++i) check(hipEventElapsedTime(&times[i], events_[2 * i], events_[2 * i + 1]));
    std::sort(times.begin(), times.end());
    return times[runs / 2];
  }

 private:
  static constexpr std::size_t most_runs = 7;
  std::array<hipEvent_t, 2 * most_runs> events_{};
  counter* faults_ = nullptr;
  trial trial_{};
  widths bytes_{};
  u64 items_ = 0;
  std::size_t room_ = 0;
};

void describe_gpu() {
  int device = 0;
  hipDeviceProp_t properties{};
  detail::device_info info;
  check(hipGetDevice(&device));
  check(hipGetDeviceProperties(&properties, device));
  check(detail::query_device<bench>(device, info));
  using enum detail::gpu_family;
  std::cout << (info.family == hopper ? "hopper "
                : info.family == cdna ? "cdna "
                                      : "rdna ")
            << detail::shared_memory_limit(info.family) << ' ' << properties.name << '\n'
            << std::flush;
}

void serve() {
  bench bench;
  widths bytes{};
  u64 items = 0;
  for (std::size_t count = 0; std::cin >> bytes.key >> bytes.value >> items >> count;) {
    std::vector<u64> lengths(count);
    for (u64& length : lengths) std::cin >> length;
    std::string path;
    std::getline(std::cin >> std::ws, path);
    void* const library = dlopen(path.c_str(), RTLD_NOW);
    void* const symbol = library == nullptr ? nullptr : dlsym(library, "run_candidate");
    require(symbol != nullptr, dlerror());
    auto* const candidate = reinterpret_cast<decltype(run_candidate)*>(symbol);

    alarm(60);
    bench.make_room(bytes, items);
    std::string answer;
    for (const u64 length : lengths) {
      bench.median_time(candidate, keys::repeated, length, 1);
      answer += std::to_string(bench.median_time(candidate, keys::uniform, length)) + ' ';
      if (bytes.key >= 2 && bytes.key <= 8)
        answer += std::to_string(bench.median_time(candidate, keys::normal, length)) + ' ';
    }
    alarm(0);
    std::cout << answer << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace tuner

int main() {
  tuner::describe_gpu();
  tuner::serve();
}
