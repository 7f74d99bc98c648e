// The host's record of one device's faults (launch/faults.hpp) that have not been reported to a caller yet. Each call
// moves new faults out of the fixed-size log that kernels write and into lists on the host, so faults of destroyed
// streams cannot fill the log.
#pragma once

#include <cstring>
#include <wavesort/launch/faults.hpp>
#include <wavesort/launch/stream.hpp>
#include <wavesort/platform/process.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// What a caller that asks for faults has waited for, which decides whose faults it may take.
enum class waited_for : u8 { nothing, stream, device };

class fault_record {
 public:
  /// Allocates the log on first use, which is allowed even while a stream is capturing. It returns the runtime's error
  /// without recording a message.
  [[nodiscard]] hipError_t reporter_for(const stream_info& stream, fault_reporter& reporter) {
    const scoped_spin_lock lock(lock_);
    const hipError_t error = log_ != nullptr ? hipSuccess : with_relaxed_capture([&] { return allocate(); });
    reporter = {claims_, log_, stream.is_capturing ? graph_owner(stream) : stream_owner(stream)};
    newest_stream_ = larger(newest_stream_, stream.id);
    return error;
  }

  /// Returns and forgets the first fault of `handle`, or of a graph that was captured on it. If the caller has waited
  /// for the stream, it also returns a fault of any other graph, since that may have been replayed on this stream.
  /// After a wait for the device, it returns any fault. During capture it does nothing.
  [[nodiscard]] hipError_t take(hipStream_t handle, waited_for waited) {
    const bool has_waited = waited != waited_for::nothing;
    node* taken = nullptr;
    bool had_new_faults = false;
    bool may_be_lost = false;
    stream_info stream;
    {
      const scoped_spin_lock lock(lock_);
      if (log_ == nullptr || (load_acquire(log_->has_new_faults) == 0 && pending_ == 0 && overflows_ == 0))
        return hipSuccess;
      if (const hipError_t error = query_stream(handle, stream); error != hipSuccess || stream.is_capturing)
        return error;
      had_new_faults = atomic_swap(log_->has_new_faults, 0) != 0;
      if (had_new_faults) read_log(stream);
      node** link = find(stream_owner(stream));
      if (*link == nullptr) link = has_waited ? &graph_faults_ : find(graph_owner(stream));
      if (*link == nullptr && waited == waited_for::device) link = find_any_stream();
      taken = *link;
      if (taken != nullptr) {
        *link = taken->next;
        --pending_;
      }
      may_be_lost = taken == nullptr && has_waited && may_have_lost_a_fault(stream);
    }
    hipError_t error = had_new_faults || taken != nullptr || may_be_lost ? clear_claims(handle, taken) : hipSuccess;
    if (taken != nullptr) error = taken->found.as_error();
    delete taken;
    if (!may_be_lost) return error;
    return fail(hipErrorInvalidValue, "more than %u streams had bad input at once, and this may be one of them",
                fault_log_length);
  }

 private:
  /// A fault's *owner* is a stream's id or a capturing stream's handle, with one of these in its low two bits. A
  /// `warned` node records that a stream has been told of an overflow of the log.
  enum owner_kind : u8 { of_stream = 1, of_graph = 2, warned = 3 };
  static u64 stream_owner(const stream_info& stream) { return stream.id << 2 | of_stream; }
  static u64 graph_owner(const stream_info& stream) { return reinterpret_cast<u64>(stream.handle) << 2 | of_graph; }
  static bool is_graph(u64 owner) { return owner % 4 == of_graph; }

  struct node {
    u64 owner;
    fault found;
    node* next;
  };

  /// The link that leads to the owner's node, or the null link at the end of its list.
  node** find(u64 owner) {
    node** link = is_graph(owner) ? &graph_faults_ : &stream_faults_[owner % hash_buckets];
    while (*link != nullptr && (*link)->owner != owner) link = &(*link)->next;
    return link;
  }

  /// The link that leads to the fault of some stream, or a null link.
  node** find_any_stream() {
    node** link = nullptr;
    for (node*& first : stream_faults_) {
      link = &first;
      while (*link != nullptr && (*link)->owner % 4 != of_stream) link = &(*link)->next;
      if (*link != nullptr) break;
    }
    return link;
  }

  void read_log(const stream_info& reader) {
    for (fault_log::entry& entry : log_->entries) {
      const u64 owner = load_acquire(entry.owner);
      if (owner == 0) continue;
      if (node** const link = find(owner); *link == nullptr) {
        *link = new node{owner, entry.found, nullptr};
        ++pending_;
      }
      atomic_swap(entry.owner, 0);
    }
    if (atomic_swap(log_->has_overflowed, 0) == 0) return;
    ++overflows_;
    newest_at_overflow_ = larger(newest_stream_, reader.id);
  }

  /// After the log overflows, it is unknown whose faults were lost. So this returns true once for each stream that
  /// existed at the time.
  bool may_have_lost_a_fault(const stream_info& stream) {
    if (overflows_ == 0 || stream.id > newest_at_overflow_) return false;
    const u64 owner = stream.id << 2 | warned;
    node*& warning = *find(owner);
    if (warning == nullptr) warning = new node{owner, {}, nullptr};
    const bool is_new = warning->found.index != overflows_;
    warning->found.index = overflows_;
    return is_new;
  }

  /// Lets every owner report again. Stream order puts this before the stream's later calls. A graph may be replayed on
  /// any stream, so after a graph's fault this waits for the memset.
  [[nodiscard]] hipError_t clear_claims(hipStream_t stream, const node* taken) const {
    hipError_t error = hipMemsetAsync(claims_->owners, 0, sizeof claims_->owners, stream);
    if (error == hipSuccess && taken != nullptr && is_graph(taken->owner))
      error = with_relaxed_capture([&] { return hipStreamSynchronize(stream); });
    return check_runtime("clearing the log of faults", error);
  }

  /// The caller's stream may be capturing, so the claims are zeroed on a stream of their own. They are zeroed by a
  /// copy, because a memset is a kernel and could wait behind the caller's kernels.
  [[nodiscard]] hipError_t allocate() {
    static_assert(sizeof(fault_claims) <= sizeof(fault_log));
    hipError_t error = claims_ != nullptr ? hipSuccess : hipMalloc(&claims_, sizeof(fault_claims));
    if (error == hipSuccess && pinned_ == nullptr) error = allocate_pinned(&pinned_, sizeof(fault_log));
    if (error != hipSuccess) return error;
    std::memset(pinned_, 0, sizeof(fault_log));
    hipStream_t stream = nullptr;
    error = hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
    if (error != hipSuccess) return error;
    error = hipMemcpyAsync(claims_, pinned_, sizeof(fault_claims), hipMemcpyHostToDevice, stream);
    if (error == hipSuccess) error = hipStreamSynchronize(stream);
    static_cast<void>(hipStreamDestroy(stream));
    if (error == hipSuccess) log_ = static_cast<fault_log*>(pinned_);
    return error;
  }

  static constexpr unsigned hash_buckets = 1021;  // a prime, since an owner may be an aligned address

  u32 lock_ = 0;
  fault_claims* claims_ = nullptr;
  void* pinned_ = nullptr;
  fault_log* log_ = nullptr;  ///< in `pinned_`, once all is ready
  node* stream_faults_[hash_buckets]{};
  node* graph_faults_ = nullptr;
  u64 pending_ = 0;
  u64 newest_stream_ = 0;  ///< the greatest id of a stream that has had a reporter
  u64 overflows_ = 0;
  u64 newest_at_overflow_ = 0;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
