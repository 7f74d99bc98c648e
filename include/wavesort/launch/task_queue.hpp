// Lets one launch run several dependent phases, on any number of resident blocks.
#pragma once

#include <wavesort/launch/handover.hpp>
#include <wavesort/launch/kernel.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Must be zeroed before the launch. The counters are in different cache lines, so that polling one does not slow the
/// other.
struct task_counters {
  alignas(128) u64 tickets;
  alignas(128) u64 finished;
};

/// Tasks are numbered through all the phases and taken by atomic ticket, never by `blockIdx`. A block waits only for
/// tasks with lower tickets than its own, and those are held by blocks that are running, so it cannot deadlock.
///
/// Every block makes the same calls with the same counts, however late it starts. So a count that one phase leaves for
/// a later one must never be overwritten.
///
/// `Ticket` must be wide enough for the number of tasks plus the number of blocks.
template <class Ticket>
class basic_task_queue {
 public:
  struct storage {
    Ticket ticket[2];  ///< used in turn, so that one barrier per task is enough
    u32 unreported;    ///< tasks that this block has ended since its last wait
  };

  WAVESORT_DEVICE basic_task_queue(task_counters& counters, storage& shared) : counters_(counters), shared_(shared) {
    if (threadIdx.x == 0) shared_.unreported = 0;
    take();
  }

  /// Adds a phase of `count` tasks. A block takes its share as follows, with a barrier before and after each:
  ///
  ///     for (Ticket task = queue.open(count); task < count; task = queue.next())
  WAVESORT_DEVICE Ticket open(Ticket count) {
    first_ = end_;
    end_ += count;
    return ticket_ - first_;
  }

  WAVESORT_DEVICE Ticket next() {
    if (threadIdx.x == 0) ++shared_.unreported;
    take();
    return ticket_ - first_;
  }

  /// For a block whose threads end a task at different times, one thread calls this in place of `next`. Once it has
  /// drawn a task that is past the phase, it passes that to `keep`, and after a barrier all the threads `resume`.
  [[nodiscard]] WAVESORT_DEVICE Ticket draw() const {
    ++shared_.unreported;
    return new_ticket() - first_;
  }
  WAVESORT_DEVICE void keep(Ticket task) const { shared_.ticket[turn_] = task + first_; }
  WAVESORT_DEVICE Ticket resume() {
    ticket_ = shared_.ticket[turn_];
    return ticket_ - first_;
  }

  /// Returns once all the tasks so far have ended and their writes can be read.
  WAVESORT_DEVICE void wait() {
    const u32 unreported = shared_.unreported;
    if (unreported != 0) {
      block_release([&] {
        fetch_add(&counters_.finished, unreported);
        shared_.unreported = 0;
      });
    }
    while (threadIdx.x == 0 && load_relaxed(&counters_.finished) < end_) back_off();
    block_acquire();
  }

 private:
  [[nodiscard]] WAVESORT_DEVICE Ticket new_ticket() const {
    return static_cast<Ticket>(fetch_add(&counters_.tickets, 1));
  }

  WAVESORT_DEVICE void take() {
    turn_ ^= 1;
    if (threadIdx.x == 0) shared_.ticket[turn_] = new_ticket();
    __syncthreads();
    ticket_ = shared_.ticket[turn_];
  }

  task_counters& counters_;
  storage& shared_;
  Ticket ticket_ = 0;
  Ticket first_ = 0;  ///< the tickets of the phase that is open
  Ticket end_ = 0;
  unsigned turn_ = 0;
};

using task_queue = basic_task_queue<u64>;

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
