// The all-to-all exchange of device memory: directly if MPI is GPU-aware, and otherwise through a few pinned buffers.
#pragma once

#include <wavesort/distributed/team.hpp>
#include <wavesort/tuning/mpi.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Device memory that goes to one other rank, or comes from it.
struct transfer {
  std::byte* bytes;
  u64 length;
  std::size_t rank;
};

/// All of a rank's sends, or all its receives. A message has two stages, and each stage starts its messages in order:
///
///     send      copy to a buffer, then MPI
///     receive   MPI, then copy from the buffer
class message_queue {
 public:
  /// If `buffer_bytes` is zero, MPI is given device pointers. Every resource that can fail to be created is created
  /// here, before the exchange starts.
  message_queue(rank_team& team, bool sends, u64 buffer_bytes)
      : team_(team), sends_(sends), buffer_bytes_(buffer_bytes) {
    if (buffer_bytes == 0) return;
    void* memory = nullptr;
    team.check_device("allocating pinned buffers", hipHostMalloc(&memory, messages_in_flight * buffer_bytes, 0));
    buffers_ = static_cast<std::byte*>(memory);
    team.check_device("making a stream", hipStreamCreateWithFlags(&stream_, hipStreamNonBlocking));
    for (message& each : in_flight_) team.check_device("making an event", hipEventCreate(&each.copied));
  }
  message_queue(const message_queue&) = delete;
  message_queue& operator=(const message_queue&) = delete;
  ~message_queue() {
    for (const message& each : in_flight_) {
      if (each.copied != nullptr) static_cast<void>(hipEventDestroy(each.copied));
    }
    if (stream_ != nullptr) static_cast<void>(hipStreamDestroy(stream_));
    if (buffers_ != nullptr) static_cast<void>(hipHostFree(buffers_));
  }

  void add(const transfer& whole) {
    if (whole.length != 0) transfers_.push_back(whole);
  }

  /// Makes as much progress as it can without blocking, and returns whether every message is complete.
  bool advance(u64 longest_message) {
    while (ended_ < in_second_stage_ && (sends_ ? is_request_done(ended_) : is_copied(ended_))) ++ended_;
    for (; in_second_stage_ < begun_ && (sends_ ? is_copied(in_second_stage_) : is_request_done(in_second_stage_));
         ++in_second_stage_) {
      sends_ ? post(in_second_stage_) : copy(in_second_stage_);
    }
    for (; next_ < transfers_.size() && begun_ - ended_ < messages_in_flight; ++begun_) {
      transfer& rest = transfers_[next_];
      const u64 length = lesser(rest.length, longest_message);
      at(begun_).part = {rest.bytes, length, rest.rank};
      rest = {rest.bytes + length, rest.length - length, rest.rank};
      if (rest.length == 0) ++next_;
      sends_ ? copy(begun_) : post(begun_);
    }
    return next_ == transfers_.size() && ended_ == begun_;
  }

 private:
  struct message {
    transfer part{};
    hipEvent_t copied = nullptr;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  message& at(u64 number) { return in_flight_[number % messages_in_flight]; }
  [[nodiscard]] std::byte* buffer_of(u64 number) const {
    return buffers_ + number % messages_in_flight * buffer_bytes_;
  }

  void copy(u64 number) {
    if (buffers_ == nullptr) return;
    const transfer& part = at(number).part;
    team_.check_device(
        "copying a message",
        sends_ ? hipMemcpyAsync(buffer_of(number), part.bytes, part.length, hipMemcpyDeviceToHost, stream_)
               : hipMemcpyAsync(part.bytes, buffer_of(number), part.length, hipMemcpyHostToDevice, stream_));
    team_.check_device("copying a message", hipEventRecord(at(number).copied, stream_));
  }

  /// A copy that has failed counts as done, so that the other ranks still get their messages.
  bool is_copied(u64 number) {
    if (buffers_ == nullptr) return true;
    const hipError_t state = hipEventQuery(at(number).copied);
    if (state == hipErrorNotReady && hipPeekAtLastError() == state) static_cast<void>(hipGetLastError());
    if (state != hipErrorNotReady) team_.check_device("copying a message", state);
    return state != hipErrorNotReady;
  }

  void post(u64 number) {
    message& own = at(number);
    void* const bytes = buffers_ == nullptr ? own.part.bytes : buffer_of(number);
    const auto length = static_cast<int>(own.part.length);
    const auto rank = static_cast<int>(own.part.rank);
    team_.check("starting a message",
                sends_ ? MPI_Isend(bytes, length, MPI_BYTE, rank, 0, team_.communicator(), &own.request)
                       : MPI_Irecv(bytes, length, MPI_BYTE, rank, 0, team_.communicator(), &own.request));
  }

  bool is_request_done(u64 number) {
    int done = 1;
    team_.check("MPI_Test", MPI_Test(&at(number).request, &done, MPI_STATUS_IGNORE));
    return done != 0;
  }

  rank_team& team_;
  bool sends_;
  u64 buffer_bytes_;
  std::byte* buffers_ = nullptr;
  hipStream_t stream_ = nullptr;
  std::array<message, messages_in_flight> in_flight_{};
  std::vector<transfer> transfers_;
  std::size_t next_ = 0;
  // How many messages have begun, have reached their second stage, and have ended.
  u64 begun_ = 0;
  u64 in_second_stage_ = 0;
  u64 ended_ = 0;
};

/// The keys or the values: the array that is sent from, and the array that is received into.
struct exchanged_array {
  std::byte* from;
  std::byte* to;
  u64 item_bytes;
};

/// Sends this rank's items [`sent[r]`, `sent[r + 1]`) to rank r, and receives rank r's items into [`received[r]`,
/// `received[r + 1]`). Returns how many bytes were sent to other ranks.
///
/// Every rank orders its messages by their distance around the ring of ranks. So the earliest unfinished message in
/// that order is at the front of both its sender's and its receiver's queue, and the exchange cannot deadlock.
inline u64 exchange_items(rank_team& team, message_queue& sends, message_queue& receives, u64 longest_message,
                          std::initializer_list<exchanged_array> arrays, const std::vector<u64>& sent,
                          const std::vector<u64>& received, hipStream_t stream) {
  u64 bytes_sent = 0;
  for (std::size_t distance = 0; distance < team.ranks(); ++distance) {
    const std::size_t to = (team.rank() + distance) % team.ranks();
    const std::size_t from = (team.rank() + team.ranks() - distance) % team.ranks();
    for (const exchanged_array& array : arrays) {
      const transfer out{array.from + sent[to] * array.item_bytes, (sent[to + 1] - sent[to]) * array.item_bytes, to};
      const transfer in{array.to + received[from] * array.item_bytes,
                        (received[from + 1] - received[from]) * array.item_bytes, from};
      if (distance != 0) {
        sends.add(out);
        receives.add(in);
        bytes_sent += out.length;
      } else if (out.length != 0) {
        team.check_device("copying", hipMemcpyAsync(in.bytes, out.bytes, out.length, hipMemcpyDeviceToDevice, stream));
      }
    }
  }
  for (bool done = false; !done;) {
    const bool has_received = receives.advance(longest_message);
    done = sends.advance(longest_message) && has_received;
  }
  return bytes_sent;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
