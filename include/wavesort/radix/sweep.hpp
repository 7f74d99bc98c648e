// Runs all the planned partition passes over one array, in one launch.
#pragma once

#include <wavesort/radix/histogram.hpp>

namespace wavesort::detail {

template <class Job>
struct sweep_kernel {
  Job job;
  sweep_state<Job>* state;
  look_back_state chains;
  work_lists lists;

  template <gpu_family Family>
  struct on {
    static constexpr tile_shape shape = Job::template policy<Family>.pass;
    static constexpr unsigned threads = shape.threads;
    static constexpr unsigned items = shape.items;
    using scaled_job = std::conditional_t<scalable<Job>, scaled_job_of<Job>, Job>;

    struct storage {
      union {
        typename partition_pass<Job, threads, items>::storage by_key;
        typename partition_pass<scaled_job, threads, items>::storage by_scale;
      } pass;
      task_queue::storage queue;
    };

    static WAVESORT_DEVICE void run(const sweep_kernel& self, storage& shared) {
      const sweep_plan plan = self.state->plan;
      const unsigned length = tile_length(plan.n, threads, items);
      const auto tiles = static_cast<u32>(ceil_div(plan.n, length));
      const auto count_of = [&](u64 tile) { return static_cast<unsigned>(lesser(plan.n - tile * length, length)); };
      task_queue queue(self.state->tasks, shared.queue);

      if (plan.leaves_buckets && !plan.needs_search()) {
        // Such a digit is not the last, so it is not short.
        const u64* const only =
            self.state->starts[(plan.is_scaled() ? Job::max_digits : 0) + bit_length(plan.digits) - 1];
        const auto start_of = [&](unsigned d) { return d < radix ? only[d] & ~look_back_state::final_tag : plan.n; };
        queue.run(1, [&](u64 /*task*/) {
          self.lists.template push_partitioned<threads>({0, plan.n, plan.result}, start_of,
                                                        plan.bucket_top(self.job.order.end_bit), 0);
        });
      }

      with_swept_digits(self.job, plan, [&]<class Swept>(const Swept& job) {
        auto& pass_storage = reinterpret_cast<typename partition_pass<Swept, threads, items>::storage&>(shared.pass);
        const auto* const starts = self.state->starts + (std::same_as<Swept, Job> ? 0 : Job::max_digits);
        const unsigned lowest = plan.leaves_buckets ? plan.bucket_shift : 0;
        side from = side::input;
        unsigned pass = 0;
        for (u32 left = plan.digits; left != 0; ++pass) {
          const unsigned d = bit_length(left) - 1;
          const digit_place digit = job.order.digit_below(job.order.end_bit - d * radix_bits);
          const side to = job.target(from, plan.first_target);
          queue.run(tiles, [&](u64 task) {
            const auto tile = static_cast<u32>(task);
            const look_back offsets(self.chains, tile, tile, tile + 1 == tiles, pass, starts[d],
                                    radix_bits - digit.width);
            partition_pass<Swept, threads, items>::run(
                job, {{0, plan.n, from}, u64{tile} * length, count_of(tile), to, digit, lowest}, offsets, pass_storage);
          });
          from = to;
          left ^= 1U << d;
          if (left != 0 || plan.copy) queue.wait();
        }
      });
      for (side from = plan.result; plan.copy && from != side::output;) {
        const side to = self.job.copy_target(from);
        queue.run(tiles, [&](u64 tile) {
          copy_items<threads>(self.job, {0, plan.n, from}, tile * length, count_of(tile), to);
        });
        if (to != side::output) queue.wait();
        from = to;
      }
    }
  };
};

}  // namespace wavesort::detail
