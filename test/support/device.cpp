#include "support/device.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <wavesort/device/synchronize.hpp>

#include "support/random.hpp"

namespace wavesort::test {
namespace {

struct this_file;

constexpr std::size_t guard_length = 256;
constexpr std::byte guard_value{0x5a};

void copy_and_wait(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  require(hipMemcpy(to, from, bytes, hipMemcpyDefault));
  require(hipStreamSynchronize(nullptr));
}

}  // namespace

void require(hipError_t error) {
  if (error == hipSuccess) return;
  throw std::runtime_error(std::string(hipGetErrorName(error)) + "; the library's last message is \"" +
                           last_error_message() + '"');
}

bool graphs_can_allocate() {
  detail::device_info info;
  require(detail::query_device<this_file>(0, info));
  return info.pool != detail::pool_use::never;
}

bool memory_is_bare() {
  static const bool bare = number_from_environment("WAVESORT_BARE_MEMORY", 0) != 0;
  return bare;
}

device_buffer::device_buffer(std::size_t bytes, std::size_t skew)
    : front_(memory_is_bare() ? skew : guard_length + skew), bytes_(bytes) {
  std::byte* memory = nullptr;
  require(hipMalloc(&memory, std::max<std::size_t>(front_ + bytes + (memory_is_bare() ? 0 : guard_length), 1)));
  memory_.reset(memory);
  if (memory_is_bare()) return;
  require(hipMemset(data() - guard_length, static_cast<int>(guard_value), guard_length));
  require(hipMemset(data() + bytes, static_cast<int>(guard_value), guard_length));
  fill();
}

void device_buffer::release::operator()(std::byte* memory) const { static_cast<void>(hipFree(memory)); }

void device_buffer::fill(std::byte value) const {
  if (bytes_ != 0) require(hipMemset(data(), static_cast<int>(value), bytes_));
  require(hipStreamSynchronize(nullptr));
}

void device_buffer::write(const void* from) const { copy_and_wait(data(), from, bytes_); }

void device_buffer::read(void* to) const { copy_and_wait(to, data(), bytes_); }

byte_vector device_buffer::read() const {
  byte_vector contents(bytes_);
  read(contents.data());
  return contents;
}

bool device_buffer::guards_intact() const {
  if (memory_is_bare()) return true;
  std::array<std::byte, 2 * guard_length> guards{};
  copy_and_wait(guards.data(), data() - guard_length, guard_length);
  copy_and_wait(guards.data() + guard_length, data() + bytes_, guard_length);
  return std::all_of(guards.begin(), guards.end(), [](std::byte each) { return each == guard_value; });
}

owned_stream::owned_stream() {
  hipStream_t stream = nullptr;
  require(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  stream_.reset(stream);
}

void owned_stream::release::operator()(hipStream_t stream) const { static_cast<void>(hipStreamDestroy(stream)); }

void owned_stream::wait() const { require(synchronize(get())); }

captured_graph::captured_graph(const stream_work& work) {
  require(hipStreamBeginCapture(stream_.get(), hipStreamCaptureModeThreadLocal));
  const hipError_t recorded = work(stream_.get());
  require(hipStreamEndCapture(stream_.get(), &graph_));
  if (recorded != hipSuccess) static_cast<void>(hipGraphDestroy(graph_));
  require(recorded);
}

captured_graph::~captured_graph() {
  if (executable_ != nullptr) static_cast<void>(hipGraphExecDestroy(executable_));
  static_cast<void>(hipGraphDestroy(graph_));
}

std::size_t captured_graph::operations() const {
  std::size_t count = 0;
  require(hipGraphGetNodes(graph_, nullptr, &count));
  return count;
}

void captured_graph::launch() {
  if (executable_ == nullptr) require(hipGraphInstantiate(&executable_, graph_, nullptr, nullptr, 0));
  require(hipGraphLaunch(executable_, stream_.get()));
  require(hipStreamSynchronize(stream_.get()));
}

void captured_graph::replay() {
  launch();
  stream_.wait();
}

void submit(submission how, const stream_work& work) {
  if (how == submission::captured) {
    captured_graph(work).replay();
  } else {
    const owned_stream stream;
    require(work(stream.get()));
    stream.wait();
  }
}

std::string fault_of(const stream_work& work) {
  const owned_stream stream;
  require(work(stream.get()));
  const hipError_t error = synchronize(stream.get());
  if (error != hipErrorInvalidValue) require(error);
  const std::string message = last_error_message();
  stream.wait();
  return message;
}

void submit_with_scratch(submission how, const two_call& call) {
  std::size_t bytes = 0;
  require(call(nullptr, bytes, nullptr));
  const device_buffer scratch(bytes, 1);
  submit(how, [&](hipStream_t stream) { return call(scratch.data(), bytes, stream); });
  if (!scratch.guards_intact()) throw std::runtime_error("the call wrote outside its scratch");
}

}  // namespace wavesort::test
