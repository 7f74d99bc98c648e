// One call from Python, in plain C++. This is the boundary between the code that includes Python's headers and the code
// that the GPU's compiler builds.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavesort::python {

enum class dtype : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64
};

constexpr std::size_t bytes_of(dtype type) {
  constexpr std::size_t bytes[]{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return bytes[static_cast<std::size_t>(type)];
}
constexpr bool is_float(dtype type) { return type >= dtype::float16; }
constexpr bool is_integer(dtype type) { return type != dtype::boolean && !is_float(type); }

/// An optional array of integers in device memory.
struct integers {
  const void* data = nullptr;
  dtype type = dtype::boolean;  ///< boolean if there is no array

  [[nodiscard]] bool exists() const { return type != dtype::boolean; }
};

/// The groups are the lines along the middle axis of an [outer, length, inner] array, unless `offsets` makes segments.
struct grouping {
  std::uint64_t outer = 1;
  std::uint64_t length = 0;
  std::uint64_t inner = 1;
  std::uint64_t row_stride = 0;  ///< of the input; it differs from `length` only for padded rows, where `inner` is 1
  integers lengths;
  integers offsets;
  std::uint64_t segments = 0;

  [[nodiscard]] std::uint64_t items() const { return outer * length * inner; }
  [[nodiscard]] std::uint64_t count() const { return offsets.exists() ? segments : outer * inner; }
  [[nodiscard]] bool has_lengths_on_device() const { return lengths.exists() || offsets.exists(); }
};

enum class function : std::uint8_t { sort, sort_pairs, argsort, sort_with_indices, top_k, select_nth, top_p };

struct request {
  function what = function::sort;
  grouping groups;
  bool descending = false;

  dtype key_type = dtype::boolean;
  const void* keys_in = nullptr;
  void* keys_out = nullptr;

  /// The values of `sort_pairs`. For the other functions the output holds indices, and there is no input.
  std::size_t value_bytes = 0;
  const void* values_in = nullptr;
  void* values_out = nullptr;

  std::uint64_t k = 0;  ///< or the rank, or the most that `ks` may be
  integers ks;
  bool sorted = true;

  double p = 0;
  bool has_ps = false;
  const float* ps = nullptr;
  void* counts = nullptr;

  [[nodiscard]] bool is_selection() const { return what >= function::top_k; }
};

// These throw std::invalid_argument for bad input and std::runtime_error for other failures, with the library's
// message.

/// Reads no pointer of the request. It is zero if the call needs no scratch.
std::size_t scratch_size(const request& call);

/// `device` holds the arrays, and must be the current one.
void run(const request& call, int device, void* stream, void* scratch, std::size_t scratch_bytes);

bool is_capturing(void* stream);

/// Waits for every device that `run` has used, and throws if any has a fault.
void synchronize_devices();

}  // namespace wavesort::python
