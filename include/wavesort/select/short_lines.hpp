// Top-k along an axis whose lines are so short that transposing them and their heads would take most of the time.
#pragma once

#include <wavesort/groups/each_position.hpp>
#include <wavesort/select/query.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// A visitor in which one thread keeps the head of a line in its registers, by insertion sort. Every line must have at
/// least `k` keys, and `k` must be at most `Capacity`.
template <class Query, unsigned Capacity>
struct insert_head {
  using code = typename Query::code;
  using job_type = decltype(Query::job);
  static constexpr tile_shape shape = insertion_shape;

  Query query;

  WAVESORT_DEVICE void operator()(const line_span& line, u64 /*index*/) const {
    const job_type& job = query.job;
    const auto length = static_cast<unsigned>(line.length);
    const auto k = static_cast<unsigned>(query.width());
    const auto keys = job.keys.at(side::input, line.in);
    best_keys head{};
    WAVESORT_NO_UNROLL
    for (unsigned first = 0; first < length; first += shape.items) {
      typename job_type::key loaded[shape.items];
      unrolled<shape.items>([&](unsigned i) { loaded[i] = keys.get(lesser(first + i, length - 1) * line.inner); });
      unrolled<shape.items>([&](unsigned i) {
        if (first + i < length) insert(head, k, query.order(loaded[i]), first + i);
      });
    }
    for_rows<Capacity, 1>(k, [&](unsigned rank) {
      const auto to = static_cast<u64>(dense_position(line, k, rank));
      if (job.wants_keys) job.keys.at(side::output, 0).set(to, keys.get(head.positions[rank] * line.inner));
      if constexpr (job_type::has_values)
        job.values.at(side::output, 0).set(to, position_as_value<job_type>(head.positions[rank]));
    });
  }

 private:
  /// In ascending order of code.
  struct best_keys {
    code codes[Capacity];
    unsigned positions[Capacity];
  };

  /// Each entry from the insertion point on is exchanged for the key that the entry before it gave up.
  static WAVESORT_DEVICE void insert(best_keys& head, unsigned k, code carried, unsigned position) {
    const unsigned held = position;
    bool is_past = false;
    for_rows<Capacity, 2>(lesser(held + 1, k), [&](unsigned rank) {
      is_past = is_past || rank == held || carried < head.codes[rank];
      const code displaced = head.codes[rank];
      const unsigned its_position = head.positions[rank];
      head.codes[rank] = is_past ? carried : displaced;
      head.positions[rank] = is_past ? position : its_position;
      carried = is_past ? displaced : carried;
      position = is_past ? its_position : position;
    });
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
