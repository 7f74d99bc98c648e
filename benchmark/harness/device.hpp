// The benchmarks' use of the GPU, behind declarations that need no GPU header. All work goes to the default stream.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// Bytes in device memory.
using buffer = std::span<std::byte>;

/// Throws if `error`, a hipError_t, is not success.
void check(int error, const std::string& action);

struct out_of_room : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One allocation that every row reuses, since allocating gigabytes takes longer than sorting them.
class arena {
 public:
  arena();
  arena(const arena&) = delete;
  arena& operator=(const arena&) = delete;
  ~arena();

  /// Aligned as hipMalloc aligns. Throws `out_of_room`.
  buffer take(std::size_t bytes);
  void clear() { used_ = 0; }

 private:
  buffer memory_;
  std::size_t used_ = 0;
};

void copy(buffer from, buffer to);
void upload(std::span<const std::byte> host, buffer to);
void fill(buffer to, unsigned char byte);

/// Returns a copy of `items` in the arena.
template <class T>
const T* on_device(arena& memory, const std::vector<T>& items) {
  const buffer copy = memory.take(items.size() * sizeof(T));
  upload(std::as_bytes(std::span(items)), copy);
  return reinterpret_cast<const T*>(copy.data());
}

/// The offset of the first byte that differs, or the size if none does. Both are aligned to 16 bytes.
std::size_t first_difference(buffer a, buffer b);

/// The time between two device events, one on each side of `work`.
double milliseconds(const std::function<void()>& work);

struct machine {
  std::string gpu;
  std::string driver;
  std::string peer;
  std::string library;
};
machine describe_machine();

}  // namespace bench
