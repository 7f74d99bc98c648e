// The faults of one device that nobody has asked for yet. Each call moves new ones out of the log that kernels write
// and into lists on the host, so the faults of destroyed streams never take the room of a live one's.
#pragma once

#include <cstring>
#include <wavesort/launch/faults.hpp>
#include <wavesort/launch/stream.hpp>
#include <wavesort/platform/process.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

class fault_record {
 public:
  /// Allocates the log on first use, which is allowed even while a stream is capturing. An error is the runtime's.
  [[nodiscard]] hipError_t reporter_for(const stream_info& stream, fault_reporter& reporter) {
    const scoped_spin_lock lock(lock_);
    const hipError_t error = log_ != nullptr ? hipSuccess : despite_captures([&] { return allocate(); });
    reporter = {claims_, log_, stream.is_capturing ? graph_owner(stream) : stream_owner(stream)};
    newest_stream_ = larger(newest_stream_, stream.id);
    return error;
  }

  /// Returns and forgets the first fault of `handle`, or of a graph that was captured on it. If the caller `has_waited`
  /// for the stream, a fault of any graph will do as well. Under capture it does nothing.
  [[nodiscard]] hipError_t take(hipStream_t handle, bool has_waited) {
    node* taken = nullptr;
    bool had_news = false;
    bool is_in_doubt = false;
    stream_info stream;
    {
      const scoped_spin_lock lock(lock_);
      if (log_ == nullptr || (load_acquire(log_->has_news) == 0 && pending_ == 0 && overflows_ == 0)) return hipSuccess;
      if (const hipError_t error = query_stream(handle, stream); error != hipSuccess || stream.is_capturing)
        return error;
      had_news = atomic_swap(log_->has_news, 0) != 0;
      if (had_news) read_log(stream);
      node** link = find(stream_owner(stream));
      if (*link == nullptr) link = has_waited ? &graph_faults_ : find(graph_owner(stream));
      taken = *link;
      if (taken != nullptr) {
        *link = taken->next;
        --pending_;
      }
      is_in_doubt = taken == nullptr && has_waited && may_have_lost_a_fault(stream);
    }
    hipError_t error = had_news || taken != nullptr || is_in_doubt ? clear_claims(handle, taken) : hipSuccess;
    if (taken != nullptr) error = taken->found.as_error();
    delete taken;
    if (!is_in_doubt) return error;
    return fail(hipErrorInvalidValue, "more than %u streams had bad input at once, and this may be one of them",
                fault_log_length);
  }

 private:
  /// An owner's low two bits say what the rest is. A `warned` stream has been told of an overflow of the log.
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
    newest_in_doubt_ = larger(newest_stream_, reader.id);
  }

  /// After an overflow nobody knows whose faults were lost, so this is true once for each stream that is old enough.
  bool may_have_lost_a_fault(const stream_info& stream) {
    if (overflows_ == 0 || stream.id > newest_in_doubt_) return false;
    const u64 owner = stream.id << 2 | warned;
    node*& warning = *find(owner);
    if (warning == nullptr) warning = new node{owner, {}, nullptr};
    const bool is_news = warning->found.index != overflows_;
    warning->found.index = overflows_;
    return is_news;
  }

  /// Lets every owner report again. A stream's later calls come after this in the stream's own order. A graph may be
  /// replayed on any stream, so taking its fault waits.
  [[nodiscard]] hipError_t clear_claims(hipStream_t stream, const node* taken) const {
    hipError_t error = hipMemsetAsync(claims_->owners, 0, sizeof claims_->owners, stream);
    if (error == hipSuccess && taken != nullptr && is_graph(taken->owner))
      error = despite_captures([&] { return hipStreamSynchronize(stream); });
    return check_runtime("clearing the log of faults", error);
  }

  /// The caller's stream may be capturing, so the claims are zeroed on a stream of their own. A copy does that, since a
  /// memset could have to wait for room among the caller's kernels.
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
  u64 newest_in_doubt_ = 0;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
