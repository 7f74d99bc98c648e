// The on-chip merge sort of groups by a comparator. A wave sorts several small groups, and a block sorts one group or
// one chunk of a long group. A *slot* is the position of an item in shared memory.
#pragma once

#include <wavesort/block/merge_sort.hpp>
#include <wavesort/compare/bits_less.hpp>
#include <wavesort/groups/group_plan.hpp>
#include <wavesort/groups/group_spans.hpp>
#include <wavesort/groups/wave_slots.hpp>
#include <wavesort/launch/gather.hpp>
#include <wavesort/tuning/merge.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The arguments that all the kernels of a segmented merge sort share.
template <class Keys, class Values, class Less>
struct compare_job {
  using key = typename Keys::piece;
  static constexpr bool has_values = Values::pieces != 0;

  Keys keys;
  Values values;
  Less less;
  row_strides strides;
  bool wants_keys;  ///< if false, the keys' output is only scratch for long groups, and may not exist
};

/// Thread t owns the slots [t * Items, (t + 1) * Items). Each key is sorted together with its original slot, and the
/// values are then gathered, so they move only once.
template <class Job, unsigned Threads, unsigned Items>
struct slot_sort {
  using key = typename Job::key;

  using key_tile = staged_tile<key, Threads, Items>;
  using slot_tile = staged_tile<u16, Threads, Items>;

  /// A block that is launched with fewer threads needs proportionally less shared memory.
  struct storage {
    /// The bytes for every 64 threads, including any padding that follows them.
    static constexpr std::size_t key_bytes = sizeof(staged_tile<key, max_wave_size, Items>) + widest_access;
    static constexpr std::size_t slot_bytes =
        Job::has_values ? sizeof(staged_tile<u16, max_wave_size, Items>) + widest_access : 0;

    share_check<Threads> check;
    alignas(widest_access) std::byte bytes[Threads / max_wave_size * (key_bytes + slot_bytes)];

    static constexpr std::size_t unused_bytes(unsigned threads) {
      return (Threads - threads) / max_wave_size * (key_bytes + slot_bytes);
    }
  };

  struct tiles {
    static constexpr bool has_separate_values = true;

    key_tile& keys;
    slot_tile& values;
    share_check<Threads>& check;

    WAVESORT_DEVICE explicit tiles(storage& shared)
        : keys(*reinterpret_cast<key_tile*>(shared.bytes)),
          values(*reinterpret_cast<slot_tile*>(
              shared.bytes + (Job::has_values ? blockDim.x / max_wave_size * storage::key_bytes : 0))),
          check(shared.check) {}
  };

  /// `layout.for_striped` maps slots to items as that of `wave_slots` does, and its slots count from `first_slot`.
  /// `barrier(threads)` is as in `merge_rounds`.
  template <class Slots, class Barrier>
  static WAVESORT_DEVICE void run(const Job& job, const Slots& layout, unsigned first_slot, round_limits limits,
                                  const gather_route& route, bool writes_keys, storage& memory, Barrier barrier) {
    const tiles shared(memory);
    const auto keys_in = job.keys.at(side::input, route.begin);
    key keys[Items]{};
    layout.for_striped([&](unsigned i, slot_position at) { keys[i] = keys_in.get(at.in_begin + at.position); });
    if constexpr (Job::has_values) {
      if (!are_positions(job.values, side::input)) {
        const auto values_in = job.values.at(side::input, route.begin);
        layout.for_striped([&](unsigned /*i*/, slot_position at) { values_in.prefetch_at(at.in_begin + at.position); });
      }
    }
    barrier(Threads);
    layout.for_striped([&](unsigned i, slot_position at) { shared.keys[first_slot + at.slot] = keys[i]; });
    barrier(Threads);
    sort_staged(job, limits, shared, barrier);

    const auto move_keys = [&] {
      if (!writes_keys) return;
      const auto keys_out = job.keys.at(route.to, route.begin + route.shift);
      layout.for_striped([&](unsigned /*i*/, slot_position at) {
        keys_out.set(at.out_begin + at.position, shared.keys[first_slot + at.slot]);
      });
    };
    gather_values<Items>(
        job.values, route,
        [&](auto read) {
          layout.for_striped([&](unsigned i, slot_position at) {
            read(i, shared.values[first_slot + at.slot] - (first_slot + at.slot - at.position), at.in_begin);
          });
        },
        move_keys, [&] { barrier(Threads); },
        [&](const auto& to, const auto& pieces, unsigned part) {
          layout.for_striped(
              [&](unsigned i, slot_position at) { to.set(at.out_begin + at.position, pieces[i], part); });
        });
  }

  template <class Barrier>
  static WAVESORT_DEVICE void sort_staged(const Job& job, round_limits limits, const tiles& shared, Barrier barrier) {
    const unsigned first = limits.thread * Items;
    const unsigned held = excess(limits.end, first);
    auto less = job.less;
    key keys[Items];
    std::conditional_t<Job::has_values, u32, no_value> sources[Items]{};
    unrolled<Items>([&](unsigned i) {
      keys[i] = shared.keys[first + i];
      if constexpr (Job::has_values) sources[i] = first + i;
    });
    if (held != 0) sort_stably(keys, sources, 0, held, less);
    merge_rounds(shared, keys, sources, limits, held, less, barrier);
    barrier(Threads);
    unrolled<Items>([&](unsigned i) {
      shared.keys[first + i] = keys[i];
      if constexpr (Job::has_values) shared.values[first + i] = static_cast<u16>(sources[i]);
    });
    barrier(Threads);
  }
};

/// The dispatcher's `Agent`, which sorts several small groups in one wave.
template <class Job>
struct wave_merge_agent {
  static constexpr bool is_used = sizeof(typename Job::key) <= widest_small_merge_key;
  static constexpr unsigned lane_items = small_merge_items(sizeof(typename Job::key));
  using sort = slot_sort<Job, wave_sort_shape.threads, lane_items>;
  using storage = std::conditional_t<is_used, typename sort::storage, no_value>;

  Job job;

  WAVESORT_DEVICE void prefetch_at(u64 /*begin*/, unsigned /*last*/) const {}

  template <class GroupAt>
  WAVESORT_DEVICE unsigned operator()([[maybe_unused]] u64 origin, GroupAt groups, unsigned max_groups,
                                      [[maybe_unused]] storage& shared) const {
    const wave_slots<lane_items, GroupAt> layout(groups, max_groups);
    if constexpr (is_used) {
      const unsigned thread = opaque(threadIdx.x);
      // Bounding the length by a wave lets the compiler drop the block-wide barrier. This kernel must not contain one,
      // because its waves run independently.
      const unsigned length = lesser(1U << layout.lane_bits, wave_size) * lane_items;
      const unsigned end = thread * lane_items - layout.own_position() + layout.own_length();
      sort::run(job, layout, thread / wave_size * wave_size * lane_items, {thread, 1, length, end},
                {side::input, side::output, origin * job.strides.in, 0, 0, origin * (job.strides.out - job.strides.in)},
                job.wants_keys, shared, [](unsigned /*threads*/) { wave_barrier(); });
    }
    return layout.count;
  }
};

/// The side that holds a group of `chunks` chunks before merge pass `pass`, such that the last pass ends in the output.
WAVESORT_DEVICE side side_before(unsigned pass, u64 chunks) {
  return (bit_length(excess(chunks, 1)) - pass) % 2 == 0 ? side::output : side::spare;
}

/// A block sorts one piece at a time, which is a group of the size class `kind` or a chunk of a long group. The kernel
/// may be launched with any number of whole waves, up to its shape's threads.
template <class Job, class Shape>
struct sort_pieces_kernel {
  Job job;
  long_groups groups;
  unsigned kind;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = Shape::shape;
    using sort = slot_sort<Job, shape.threads, shape.items>;

    struct storage {
      // Kept in shared memory, so that they take no registers from the sort.
      uninitialized_array<gather_route, 1> route;
      unsigned length;
      typename sort::storage sorting;

      static constexpr std::size_t unused_bytes(unsigned threads) { return sort::storage::unused_bytes(threads); }
    };

    struct block_slots {
      const unsigned& count;

      template <class Body>
      WAVESORT_DEVICE void for_striped(Body body) const {
        const unsigned thread = opaque(threadIdx.x);
        unrolled<shape.items>([&](unsigned i) {
          const unsigned slot = i * blockDim.x + thread;
          if (slot < count) body(i, slot_position{slot, slot, 0, 0});
        });
      }
    };

    static WAVESORT_DEVICE gather_route route_of(const sort_pieces_kernel& self, const group_chunk& piece) {
      const long_group& group = piece.group;
      const side to = side_before(0, ceil_div<u64>(group.length, capacity_of(shape)));
      const u64 target = to == side::spare ? self.job.strides.dense_begin(group) : self.job.strides.out_begin(group);
      return {side::input, to, group.begin + piece.offset, 0, piece.offset, target - group.begin};
    }

    static WAVESORT_DEVICE void run(const sort_pieces_kernel& self, storage& shared) {
      const Job& job = self.job;
      for (u64 i = blockIdx.x; i < self.groups.pieces(self.kind); i += gridDim.x) {
        const group_chunk piece = self.groups.piece(self.kind, i);
        if (piece.length == 0) continue;
        __syncthreads();
        if (threadIdx.x == 0) {
          shared.route[0] = route_of(self, piece);
          shared.length = piece.length;
        }
        __syncthreads();
        sort::run(job, block_slots{shared.length}, 0, {opaque(threadIdx.x), 1, piece.length, piece.length},
                  shared.route[0], job.wants_keys || self.kind == chunked_class, shared.sorting, [](unsigned threads) {
                    if (threads <= wave_size && shape.threads > wave_size) {
                      wave_barrier();
                    } else {
                      __syncthreads();
                    }
                  });
      }
    }
  };
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
