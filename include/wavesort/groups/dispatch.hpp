// The dispatcher sends each group to part of a wave, to a block or to many blocks, by its length. It knows nothing of
// sorting. The algorithm supplies a `Finish` object, which has:
//
//   settings()                    the greatest length of a small group, and other limits
//   wave_agent()                  the agent for small groups (groups/classify.hpp)
//   in_blocks(gpu, groups)        gives each regular group a block, or returns false if they are too long for that
//   across_blocks(gpu, groups)    processes regular groups that are too long for a block
//   lists(gpu)                    the work lists. They take the longer segments by `push_segment`, and their `counts`
//                                 are zeroed here. Unless they have `takes_any_overlap`, listing segments of more than
//                                 n items in total is a fault
//   finish_listed(gpu, longest)   processes the segments on the work lists
#pragma once

#include <bit>
#include <wavesort/groups/classify.hpp>
#include <wavesort/groups/groups.hpp>
#include <wavesort/launch/launcher.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// An operation calls this in its `accepts` if its blocks wait for each other, by look-back or through a task queue.
template <class Config>
constexpr bool blocks_may_wait() {
  constexpr bool allowed = Config::algorithm != radix_algorithm::lsd_multi_level;
  static_assert(allowed,
                "wavesort: this call's blocks wait for each other, which lsd_multi_level forbids. Choose another "
                "algorithm for it");
  return allowed;
}

/// Gives rows of 1 to `max_small_segment` items to an `Agent` of groups/classify.hpp.
template <class Agent>
void finish_small_rows(launcher& gpu, const regular_groups& groups, const Agent& agent, u32 reach) {
  const small_rows rows{static_cast<unsigned>(groups.longest()), groups.in_stride, static_cast<u32>(groups.out_stride)};
  const auto in_reach = static_cast<u32>(larger(reach / larger(groups.in_stride, groups.out_stride), 1));
  gpu.launch("small rows", ceil_div(groups.count * std::bit_ceil(rows.length), capacity_of(wave_sort_shape)),
             small_rows_kernel<Agent>{agent, rows, groups.count, in_reach});
}

/// Gives each regular group a block or many blocks, however short it is.
template <class Finish>
void dispatch_long(launcher& gpu, const regular_groups& groups, Finish finish) {
  if (!finish.in_blocks(gpu, groups)) finish.across_blocks(gpu, groups);
}

/// The host knows the one length, so it launches only what that needs.
template <class Finish>
void dispatch(launcher& gpu, const regular_groups& groups, Finish finish) {
  if (groups.longest() <= finish.settings().small_segment) {
    finish_small_rows(gpu, groups, finish.wave_agent(), finish.settings().reach);
  } else {
    dispatch_long(gpu, groups, finish);
  }
}

template <class Begins, class Ends, class Finish>
void dispatch(launcher& gpu, const listed_groups<Begins, Ends>& groups, Finish finish) {
  using kernel =
      classify_kernel<decltype(finish.wave_agent()), decltype(groups.offsets()), decltype(finish.lists(gpu))>;
  const u64 count = groups.count.capacity;
  const u64 resident = gpu.resident_blocks<kernel>();
  const plan_settings& settings = finish.settings();
  const unsigned small_limit = settings.lists_small ? 0 : settings.small_segment;
  const unsigned chunk = settings.lists_small          ? static_cast<unsigned>(count)
                         : groups.count.is_on_device() ? 0
                                                       : segments_per_block(groups.n, count, resident);
  const u64 blocks = chunk != 0 ? ceil_div(count, chunk)
                                : lesser(ceil_div(count, handful_of_segments), rounds_of_classifying * resident);
  kernel classify{finish.wave_agent(), groups.offsets(),       finish.lists(gpu), gpu.faults(), 0, 0, chunk,
                  small_limit,         settings.small_segment, blocks == 1};
  const bool all_small = groups.longest() <= small_limit;
  if (blocks > 1 && (!all_small || gpu.waits())) gpu.zero(classify.lists.counts);
  // With a `reach` of zero the kernel only validates, so a `debug_synchronous` call refuses a bad segment before
  // anything is written.
  if (gpu.waits()) gpu.launch("check segments", blocks, classify);
  classify.reach = lesser(settings.reach, 0U - max_small_segment);
  do {
    gpu.launch("classify, and finish small segments", blocks, classify);
    classify.origin += classify.reach;
    classify.clears_counts = false;
  } while (classify.origin < groups.n);
  if (!all_small) finish.finish_listed(gpu, groups.longest());
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
