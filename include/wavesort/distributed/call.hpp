// The entry point of a sort across ranks. It wraps call/call.hpp so that every rank learns of any rank's failure.
#pragma once

#include <wavesort/device/options.hpp>
#include <wavesort/device/scratch_buffer.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/distributed/operation.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

[[nodiscard]] inline hipError_t refuse_capture(hipStream_t stream) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  const hipError_t error = check_runtime("the stream query", hipStreamIsCapturing(stream, &status));
  if (error != hipSuccess || status == hipStreamCaptureStatusNone) return error;
  return fail(hipErrorStreamCaptureUnsupported, "a sort across ranks waits for the device, and cannot be captured");
}

/// A communicator with a single rank has nothing to exchange, so it sorts straight into its output.
template <class Config, class Keys, class Values>
[[nodiscard]] static hipError_t sort_alone(const options& how, rank_counts counts, const Keys& keys,
                                           const Values& values) {
  const bool is_query = how.scratch_needed != nullptr;
  hipError_t error = counts.check();
  if (error == hipSuccess && !is_query) error = check_terms({{{}, counts.in, counts.out, 0}});
  if (error == hipSuccess && !is_query) error = refuse_capture(how.stream);
  if (error == hipSuccess && !is_query) error = wavesort::synchronize(how.stream);  // reports earlier faults first
  if (error == hipSuccess)
    error = detail::call(context_of(how), radix_sort<Config>{order_of(how)}, whole_array(counts.in), keys, values);
  if (error == hipSuccess && !is_query) error = wavesort::synchronize(how.stream);
  if (error == hipSuccess || is_query) return error;
  const auto cause = error_message();
  return fail(error, "rank 0: %s", cause.data());
}

template <class Config, class Keys, class Values>
[[nodiscard]] static hipError_t sort_across(MPI_Comm communicator, const options& how, rank_counts counts,
                                            const Keys& keys, const Values& values, sort_report& report) {
  clear_error_message();
  int ranks = 0;
  if (const hipError_t error = count_ranks(communicator, ranks); error != hipSuccess) return error;
  if (ranks == 1) return detail::sort_alone<Config>(how, counts, keys, values);

  const double started = MPI_Wtime();
  rank_team* team = nullptr;
  bool has_run = false;
  hipError_t result = hipSuccess;
  const auto run_sort = [&](launcher& gpu, const local_phases<Config, Keys, Values>& phases) {
    has_run = true;
    result =
        rank_sort<Config, Keys, Values>(*team, phases, counts, how.stream, report).run(gpu, order_of(how), started);
  };
  const auto call = [&](const call_context& context) {
    return detail::call(
        context,
        across_ranks<Config, decltype(run_sort)>{{order_of(how)}, static_cast<u64>(ranks), how.stream, run_sort},
        counts, rank_arrays<Keys>{keys}, rank_arrays<Values>{values});
  };
  if (how.scratch_needed != nullptr) return call(context_of(how));

  rank_team everyone(communicator);
  team = &everyone;
  everyone.note(refuse_capture(how.stream));
  if (everyone.ok()) everyone.note(wavesort::synchronize(how.stream));
  // Scratch does not come from the stream's memory pool, which MPI may be unable to share with another process.
  scratch_buffer own;
  call_context context = context_of(how);
  std::size_t bytes = 0;
  if (everyone.ok() && !context.has_scratch()) everyone.note(call({.scratch_needed = &bytes}));
  if (everyone.ok()) everyone.note(own.reserve(bytes));
  if (!context.has_scratch()) context.scratch = own;
  if (everyone.ok()) {
    const hipError_t error = call(context);
    if (has_run) return result;
    everyone.note(error);
  }
  return everyone.agree();
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
