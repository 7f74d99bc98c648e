// The survey, which is the first kernel in the sort of one array. It checks whether the array is already sorted or
// reversed, chooses a map for its keys (map_choice.hpp), probes for repeats (repeat_probe.hpp), and clears the counters
// of the later kernels.
#pragma once

#include <wavesort/launch/kernel.hpp>
#include <wavesort/radix/plan/repeat_probe.hpp>
#include <wavesort/radix/plan/sweep_plan.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// If there is a map to choose, the first block chooses it. The other blocks share the check for existing order, and
/// some of them then probe for repeats. No block waits for another.
template <class Job, bool Chooses>
struct survey_kernel {
  Job job;
  array_extent extent;
  survey_view<Job> survey;
  zero_kernel counters;
  plan_limits limits;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Job::tuning::survey;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    using chooser = map_chooser<Job, threads>;
    union storage {
      std::conditional_t<Chooses, typename chooser::storage, no_value> choosing;
      std::conditional_t<Chooses, typename repeat_probe<Job>::storage, no_value> probing;
    };

    static WAVESORT_DEVICE void run(const survey_kernel& self, [[maybe_unused]] storage& shared) {
      const u64 n = self.extent.count();
      if (blockIdx.x >= self.survey.maps) {
        const unsigned check = blockIdx.x - self.survey.maps;
        for (u64 i = check * threads + threadIdx.x; i < self.counters.count; i += self.survey.findings * threads) {
          self.counters.words[i] = 0;
        }
        survey_finding finding =
            n < 2 ? survey_finding{n, 0, 0} : check_order(self.job, n, check, self.survey.findings);
        if constexpr (Chooses) {
          const bool needs_map = n > self.limits.longest_bucket && finding.rises_until == 0 && finding.falls == 0;
          if (check < self.survey.probes && needs_map)
            finding.copies = repeat_probe<Job>::copies(self.job, n, check, shared.probing);
        }
        if (threadIdx.x == 0) self.survey.results->findings[check] = finding;
      } else if constexpr (Chooses) {
        if (n <= self.limits.longest_bucket) return;
        const auto chosen = chooser(self.job, n, self.limits, shared.choosing).choose(self.survey.results->splitters);
        if (threadIdx.x == 0) self.survey.results->chosen = chosen;
      }
    }

    /// Reads every `checks`th tile until it has seen keys both increase and decrease. For most inputs, a few widely
    /// spaced keys show both, and no tile is read.
    static WAVESORT_DEVICE survey_finding check_order(const Job& job, u64 n, unsigned check, unsigned checks) {
      const auto keys = job.keys.at(side::input, 0);
      const auto code_at = [&](u64 i) { return job.order(keys.get(lesser(i, n - 1))); };
      const u64 gap = (n - n / tail_length_divisor) / (spot_checks + 1);
      const u64 spot = threadIdx.x < spot_checks ? threadIdx.x * gap : 0;
      const auto at_spot = code_at(spot);
      const auto at_next_spot = code_at(spot + gap);
      survey_finding seen{barrier_any(at_next_spot < at_spot) ? 0 : n, barrier_any(at_next_spot > at_spot) ? 0U : 1U,
                          0};

      constexpr u64 tile = threads * items;
      WAVESORT_NO_UNROLL
      for (u64 first = check * tile; first < n && (first < seen.rises_until || seen.falls); first += checks * tile) {
        bool descends = false;
        bool ascends = false;
        // The last tile is moved back so that it is full, and so that one more key follows it.
        const auto from = job.keys.at(side::input, lesser(first, excess(n - 1, tile)));
        const auto last = static_cast<unsigned>(lesser(n - 2, tile - 1));
        unrolled<items>([&](unsigned i) {
          const unsigned at = lesser(i * threads + threadIdx.x, last);
          const auto here = job.order(from.get(at));
          const auto next = job.order(from.get(at + 1));
          descends |= next < here;
          ascends |= next > here;
        });
        if (barrier_any(descends))
          seen.rises_until = lesser(seen.rises_until, excess(lesser(first + tile, n - 1), tile));
        if (seen.falls) {
          const u64 at = first + threadIdx.x * items;
          const bool long_tie = at + longest_reversed_tie < n && code_at(at) == code_at(at + longest_reversed_tie);
          if (barrier_any(ascends || (long_tie && !ties_have_no_order(job)))) seen.falls = 0;
        }
      }
      return seen;
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
