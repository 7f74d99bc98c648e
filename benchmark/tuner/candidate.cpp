// One shape of one kernel. The definitions TUNE_KEY_BYTES, TUNE_VALUE_BYTES, TUNE_ON_CHIP (else the partition pass),
// TUNE_THREADS, TUNE_ITEMS and TUNE_BLOCKS say which. A shape that overfills shared memory does not compile.
#include <wavesort/radix/on_chip/on_chip_kernels.hpp>
#include <wavesort/radix/operation.hpp>
#include <wavesort/radix/pass/partition_kernel.hpp>

#include "trial.hpp"

namespace tuner {
namespace {

namespace detail = wavesort::detail;

struct config : wavesort::default_config {
  static constexpr wavesort::tile_shape tile{TUNE_THREADS, TUNE_ITEMS, TUNE_BLOCKS};
  static constexpr wavesort::tile_shape on_chip = tile;
};

template <class Key, unsigned ValueBytes>
auto job_of(const trial& trial) {
  const auto arrays = []<class T>(T* in, void* out) { return detail::keys_of(in, static_cast<T*>(out)); };
  const auto keys = arrays(static_cast<Key*>(trial.keys_in), trial.keys_out);
  const auto order = detail::make_key_order<Key>({});
  if constexpr (ValueBytes == 0) {
    return detail::make_job<config>(keys, detail::keys_only{}, order, false);
  } else {
    const auto values = arrays(static_cast<detail::unsigned_of_size<ValueBytes>*>(trial.values_in), trial.values_out);
    return detail::make_job<config>(keys, values, order, false);
  }
}

/// Times the passes of an LSD sort, and not the histogram ahead of them.
template <class Job>
hipError_t sweep(Job job, const trial& trial, detail::launcher& gpu) {
  const std::uint64_t n = trial.length;
  detail::scratch_layout layout(trial.scratch);
  auto* const state = layout.take<detail::sweep_state<Job>>(1);
  auto* const survey = layout.take<detail::survey_results<Job>>(1);
  detail::split_space space;
  space.lists.counts = layout.take<detail::list_counts>(1);
  space.chains = detail::take_chains<Job>(layout, detail::max_tiles<Job>(n, 0), {});
  detail::take_spare(layout, job.keys, job.values, n);
  if (layout.bytes() > trial.scratch_bytes) return hipErrorOutOfMemory;

  gpu.zero(state);
  gpu.zero(space.lists.counts);
  gpu.zero(survey);  // as if it had found no order, and chosen no map
  // A block that counts fewer than 2^16 keys cannot overflow its counters.
  gpu.launch("count digits", detail::ceil_div(n, 1U << 15),
             detail::histogram_kernel<Job>{job,
                                           {n, {}},
                                           detail::even_split(gpu.multiprocessors()),
                                           config::tile,
                                           {survey, 0, 1, 1},
                                           state,
                                           space.chains,
                                           space.lists});
  const hipError_t error = hipEventRecord(trial.start, nullptr);
  gpu.launch_resident(
      "partition", n,
      detail::partition_kernel<Job, true>{job, space, detail::capacity_of(config::tile), {state}, 0, 0});
  return gpu.ok() ? error : gpu.error();
}

template <class Key>
hipError_t run_on(const trial& trial) {
  const auto job = job_of<Key, TUNE_VALUE_BYTES>(trial);
  using job_type = std::remove_const_t<decltype(job)>;
  detail::launcher gpu(nullptr, false);
  if constexpr (TUNE_ON_CHIP) {
    const hipError_t error = hipEventRecord(trial.start, nullptr);
    gpu.launch_resident("sort on chip", trial.rows,
                        detail::on_chip_kernel<job_type, 0>{job, {}, nullptr, trial.rows, {trial.length, {}}});
    return gpu.ok() ? error : gpu.error();
  } else {
    return sweep(job, trial, gpu);
  }
}

using integer = detail::unsigned_of_size<TUNE_KEY_BYTES>;
/// The integer again, at a width that has no floating-point type.
using real = std::conditional_t<
    sizeof(integer) == 2, wavesort::half,
    std::conditional_t<sizeof(integer) == 4, float, std::conditional_t<sizeof(integer) == 8, double, integer>>>;

}  // namespace
}  // namespace tuner

hipError_t run_candidate(const tuner::trial& trial) {
  return trial.floats ? tuner::run_on<tuner::real>(trial) : tuner::run_on<tuner::integer>(trial);
}
