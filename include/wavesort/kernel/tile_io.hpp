// Moves a tile's keys and values between device memory, registers and shared memory.
#pragma once

#include <wavesort/kernel/job.hpp>

namespace wavesort::detail {

/// `Items` fields of `Bits` bits, packed to save registers. Each is set once.
template <unsigned Bits, unsigned Items>
class packed_fields {
  static constexpr unsigned per_word = 32 / Bits;

 public:
  WAVESORT_DEVICE void set(unsigned i, unsigned value) { words_[i / per_word] += value << (i % per_word * Bits); }
  WAVESORT_DEVICE unsigned operator[](unsigned i) const {
    return words_[i / per_word] >> (i % per_word * Bits) & ((1U << Bits) - 1);
  }

 private:
  u32 words_[ceil_div(Items, per_word)]{};
};

/// Item i of thread t is position `i * Threads + t`.
template <unsigned Threads, unsigned Items>
struct striped_layout {
  unsigned rows = Items;  ///< the same in every thread
  unsigned held = Items;  ///< this thread's items are [0, held)

  striped_layout() = default;
  WAVESORT_DEVICE explicit striped_layout(unsigned count)
      : rows(ceil_div(count, Threads)), held(ceil_div(excess(count, threadIdx.x), Threads)) {}

  [[nodiscard]] WAVESORT_DEVICE unsigned position(unsigned i) const { return i * Threads + threadIdx.x; }
};

template <unsigned Items, class Layout, class Body>
WAVESORT_DEVICE void for_held(const Layout& layout, Body body) {
  for_rows<Items>(layout.rows, [&](unsigned i) {
    if (i < layout.held) body(i);
  });
}

/// Loads the keys that `layout` gives this thread, of the tile that starts `offset` into `range`.
template <class Job, class Layout, unsigned Items>
WAVESORT_DEVICE void load_keys(const Job& job, item_range range, u64 offset, const Layout& layout,
                               typename Job::key (&keys)[Items]) {
  const auto from = job.keys.at(range.where, range.begin + offset + layout.position(0));
  for_held<Items>(layout, [&](unsigned i) { keys[i] = from.get(layout.position(i) - layout.position(0)); });
}

/// Whether the values on side `from` are positions, which only an integer can be.
template <class Job>
WAVESORT_DEVICE bool generates_values(const Job& job, [[maybe_unused]] side from) {
  if constexpr (Job::value_pieces == 1 && std::unsigned_integral<typename Job::piece>) {
    return job.values.generates(from);
  } else {
    return false;
  }
}

template <class Job>
WAVESORT_DEVICE typename Job::piece position_as_value(u64 position) {
  return copy_bits<typename Job::piece>(position);  // the low bytes, on a little-endian GPU
}

/// One piece of the value at `position` in the input range that starts at `begin`.
template <class Job>
WAVESORT_DEVICE typename Job::piece input_value(const Job& job, u64 begin, unsigned position, unsigned part) {
  if (generates_values(job, side::input)) return position_as_value<Job>(position);
  return job.values.at(side::input, begin).get(position, part);
}

/// As `load_keys`, for one piece of each value.
template <class Job, class Layout, unsigned Items>
WAVESORT_DEVICE void load_values(const Job& job, item_range range, u64 offset, const Layout& layout, unsigned part,
                                 typename Job::piece (&values)[Items]) {
  if (generates_values(job, range.where)) {
    for_held<Items>(layout, [&](unsigned i) { values[i] = position_as_value<Job>(offset + layout.position(i)); });
  } else {
    const auto from = job.values.at(range.where, range.begin + offset + layout.position(0));
    for_held<Items>(layout, [&](unsigned i) { values[i] = from.get(layout.position(i) - layout.position(0), part); });
  }
}

/// Keys and then each piece of the values take turns in one buffer, which doubles the tile that fits.
template <class Job, unsigned Capacity>
union tile_stage {
  typename Job::key keys[Capacity];
  typename Job::piece values[Job::has_values ? Capacity : 1];
};

/// Takes the values of a tile to where their keys went. Making one starts the loads, so make it early.
template <class Job, unsigned Items, class Layout>
class value_mover {
 public:
  WAVESORT_DEVICE value_mover(const Job& job, item_range range, u64 offset, const Layout& layout)
      : job_(job), range_(range), offset_(offset), layout_(layout) {
    if constexpr (Job::has_values) load_values(job_, range_, offset_, layout_, 0, values_);
  }

  /// Stages item i at `ranks[i]`, then for each item i of `sorted` calls `store(i, piece, part)` with what was staged
  /// at its position. Opens with a barrier. All of a piece is read before any is written, so it works in place.
  template <class Stage, class Ranks, class Sorted, class Store>
  WAVESORT_DEVICE void deliver(Stage& stage, const Ranks& ranks, const Sorted& sorted, Store store) {
    WAVESORT_NO_UNROLL
    for (unsigned part = 0; part < Job::value_pieces; ++part) {
      if (part != 0) load_values(job_, range_, offset_, layout_, part, values_);
      __syncthreads();
      for_held<Items>(layout_, [&](unsigned i) { stage.values[ranks[i]] = values_[i]; });
      __syncthreads();
      for_held<Items>(sorted, [&](unsigned i) { store(i, stage.values[sorted.position(i)], part); });
    }
  }

 private:
  const Job& job_;
  item_range range_;
  u64 offset_;
  const Layout& layout_;
  typename Job::piece values_[Items]{};
};

/// Copies `count` items, from `offset` into `range`, to the same place in the output.
template <unsigned Threads, class Job>
WAVESORT_DEVICE void copy_to_output(const Job& job, item_range range, u64 offset, unsigned count) {
  constexpr unsigned items = 8;
  for (unsigned done = 0; done < count; done += Threads * items) {
    const striped_layout<Threads, items> layout(lesser(count - done, Threads * items));
    typename Job::key keys[items]{};
    load_keys(job, range, offset + done, layout, keys);
    const u64 first = range.begin + offset + done;
    if constexpr (Job::has_values) {
      const auto to = job.values.at(side::output, first);
      WAVESORT_NO_UNROLL
      for (unsigned part = 0; part < Job::value_pieces; ++part) {
        typename Job::piece values[items]{};
        load_values(job, range, offset + done, layout, part, values);
        for_held<items>(layout, [&](unsigned i) { to.set(layout.position(i), values[i], part); });
      }
    }
    const auto to = job.keys.at(side::output, first);
    for_held<items>(layout, [&](unsigned i) { to.set(layout.position(i), keys[i]); });
  }
}

}  // namespace wavesort::detail
