// The MPI ranks of one call: their collective operations, and how they agree on a failure.
#pragma once

#include <vector>
#include <wavesort/core/error.hpp>
#include <wavesort/core/utility.hpp>
#include <wavesort/platform/mpi.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

[[nodiscard]] inline hipError_t check_mpi(const char* action, int result) {
  if (result == MPI_SUCCESS) return hipSuccess;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  return fail(hipErrorUnknown, "%s failed: %s", action, text.data());
}

/// Gets the communicator's size. An unusable communicator is refused on this rank alone, since the other ranks cannot
/// be told through it.
[[nodiscard]] inline hipError_t count_ranks(MPI_Comm communicator, int& ranks) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0) return fail(hipErrorInvalidValue, "MPI is not initialised, or is finalised");
  if (communicator == MPI_COMM_NULL) return fail(hipErrorInvalidValue, "the communicator is MPI_COMM_NULL");
  int is_inter = 0;
  const hipError_t error = check_mpi("MPI_Comm_test_inter", MPI_Comm_test_inter(communicator, &is_inter));
  if (is_inter != 0) return fail(hipErrorInvalidValue, "the communicator is an intercommunicator");
  return error != hipSuccess ? error : check_mpi("MPI_Comm_size", MPI_Comm_size(communicator, &ranks));
}

/// Works on a duplicate of the caller's communicator, so that the caller's messages can never match ours.
///
/// A rank that fails keeps its first error and continues to make the same collective calls, so that no rank is left
/// waiting. All the ranks learn of the failure in `agree`. An error in MPI itself goes to the communicator's handler,
/// which by default ends the job.
class rank_team {
 public:
  explicit rank_team(MPI_Comm communicator) {
    check("MPI_Comm_dup", MPI_Comm_dup(communicator, &own_));
    MPI_Comm_rank(communicator, &rank_);
    MPI_Comm_size(communicator, &ranks_);
  }
  rank_team(const rank_team&) = delete;
  rank_team& operator=(const rank_team&) = delete;
  ~rank_team() {
    if (own_ != MPI_COMM_NULL) MPI_Comm_free(&own_);
  }

  [[nodiscard]] MPI_Comm communicator() const { return own_; }
  [[nodiscard]] std::size_t rank() const { return static_cast<std::size_t>(rank_); }
  [[nodiscard]] std::size_t ranks() const { return static_cast<std::size_t>(ranks_); }
  [[nodiscard]] bool ok() const { return first_.error == hipSuccess; }
  [[nodiscard]] unsigned rounds() const { return rounds_; }

  /// Keeps `error` if it is this rank's first, with the thread's error message, which must still describe it.
  void note(hipError_t error) {
    if (ok() && error != hipSuccess) first_ = {error, error_message()};
  }
  void check(const char* action, int result) { note(check_mpi(action, result)); }
  void check_device(const char* action, hipError_t error) { note(check_runtime(action, error)); }

  /// Returns the error of the first rank that has one, on every rank.
  [[nodiscard]] hipError_t agree() {
    int failed = ok() ? ranks_ : rank_;
    collective("MPI_Allreduce", MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, own_));
    if (failed == ranks_ && ok()) return hipSuccess;
    if (failed != ranks_) collective("MPI_Bcast", MPI_Bcast(&first_, sizeof(first_), MPI_BYTE, failed, own_));
    return fail(first_.error, "rank %d: %s", failed == ranks_ ? rank_ : failed, first_.message.data());
  }

  template <class Record>
  [[nodiscard]] std::vector<Record> all_gather(const Record& own) {
    std::vector<Record> all(ranks());
    collective("MPI_Allgather", MPI_Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own), MPI_BYTE, own_));
    return all;
  }

  [[nodiscard]] std::vector<u64> all_reduce_sum(std::vector<u64> counts) {
    collective("MPI_Allreduce", MPI_Allreduce(MPI_IN_PLACE, counts.data(), static_cast<int>(counts.size()),
                                              MPI_UINT64_T, MPI_SUM, own_));
    return counts;
  }

  /// The element-wise sums of `counts` over the ranks before this one.
  [[nodiscard]] std::vector<u64> exclusive_sum(const std::vector<u64>& counts) {
    std::vector<u64> sums(counts.size());
    collective("MPI_Exscan",
               MPI_Exscan(counts.data(), sums.data(), static_cast<int>(counts.size()), MPI_UINT64_T, MPI_SUM, own_));
    return rank_ == 0 ? std::vector<u64>(counts.size()) : sums;
  }

  /// Sends `counts[r]` to rank r, and returns the count that each rank sent to this one.
  [[nodiscard]] std::vector<u64> all_to_all(const std::vector<u64>& counts) {
    std::vector<u64> theirs(ranks());
    collective("MPI_Alltoall", MPI_Alltoall(counts.data(), 1, MPI_UINT64_T, theirs.data(), 1, MPI_UINT64_T, own_));
    return theirs;
  }

 private:
  struct failure {
    hipError_t error = hipSuccess;
    std::remove_reference_t<decltype(error_message())> message{};
  };

  void collective(const char* action, int result) {
    ++rounds_;
    check(action, result);
  }

  MPI_Comm own_ = MPI_COMM_NULL;
  int rank_ = 0;
  int ranks_ = 1;
  unsigned rounds_ = 0;
  failure first_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
