// Device memory between guard bytes, streams and graphs. A runtime error here throws, which fails the running test.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>
#include <wavesort/platform/platform.hpp>

namespace wavesort::test {

using byte_vector = std::vector<std::byte>;

void require(hipError_t error);

/// Whether WAVESORT_BARE_MEMORY is 1. A new buffer then has no guards and is not filled, because a tool that watches
/// every access would take guards for part of the allocation, and filled scratch for initialised.
bool memory_is_bare();

/// Every transfer has finished when its function returns, so work on any stream may follow it.
class device_buffer {
 public:
  /// What a new buffer holds.
  static constexpr std::byte filler{0xcd};

  /// `data()` lies `skew` bytes past a multiple of 256.
  explicit device_buffer(std::size_t bytes = 0, std::size_t skew = 0);

  [[nodiscard]] std::byte* data() const { return memory_.get() + front_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void fill(std::byte value = filler) const;
  void write(const void* from) const;
  void read(void* to) const;
  [[nodiscard]] byte_vector read() const;
  [[nodiscard]] bool guards_intact() const;

 private:
  struct release {
    void operator()(std::byte* memory) const;
  };

  std::unique_ptr<std::byte, release> memory_;
  std::size_t front_;
  std::size_t bytes_;
};

template <class T>
class device_array {
 public:
  /// `data()` lies `skew` items past a multiple of 256 bytes.
  explicit device_array(std::size_t count, std::size_t skew = 0) : buffer_(count * sizeof(T), skew * sizeof(T)) {}
  explicit device_array(const std::vector<T>& items, std::size_t skew = 0) : device_array(items.size(), skew) {
    buffer_.write(items.data());
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(buffer_.data()); }
  [[nodiscard]] std::size_t size() const { return buffer_.bytes() / sizeof(T); }
  [[nodiscard]] const device_buffer& buffer() const { return buffer_; }
  [[nodiscard]] bool guards_intact() const { return buffer_.guards_intact(); }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> items(size());
    buffer_.read(items.data());
    return items;
  }

 private:
  device_buffer buffer_;
};

/// It does not synchronise with the null stream, so work that strays there is out of order.
class owned_stream {
 public:
  owned_stream();

  [[nodiscard]] hipStream_t get() const { return stream_.get(); }
  /// A fault throws too.
  void wait() const;

 private:
  struct release {
    void operator()(hipStream_t stream) const;
  };

  std::unique_ptr<std::remove_pointer_t<hipStream_t>, release> stream_;
};

/// Whether a captured call may be left to allocate its own scratch.
bool graphs_can_allocate();

using stream_work = std::function<hipError_t(hipStream_t)>;

/// Records `work` without running it. Work that waits for the device, reads from it or calls `hipMalloc` throws.
class captured_graph {
 public:
  explicit captured_graph(const stream_work& work);
  ~captured_graph();
  captured_graph(const captured_graph&) = delete;
  captured_graph& operator=(const captured_graph&) = delete;

  /// Launches, memsets, copies and allocations.
  [[nodiscard]] std::size_t operations() const;
  /// Runs the graph and waits for it, but leaves any fault.
  void launch();
  /// The same, and a fault throws.
  void replay();

 private:
  owned_stream stream_;
  hipGraph_t graph_ = nullptr;
  hipGraphExec_t executable_ = nullptr;
};

enum class submission : unsigned char { direct, captured };

/// Runs `work` once, on a stream of its own or through a graph, and waits for it.
void submit(submission how, const stream_work& work);

/// Runs `work`, and gives the one fault that the device reports, or an empty string.
std::string fault_of(const stream_work& work);

using two_call = std::function<hipError_t(void* scratch, std::size_t& bytes, hipStream_t stream)>;

/// Asks `call` for its size, and submits it with just that much scratch, dirty and misaligned. Throws if the scratch
/// is overrun.
void submit_with_scratch(submission how, const two_call& call);

}  // namespace wavesort::test
