// Top-k along an axis whose lines are so short that transposing them and their heads would take most of the time. Every
// line must have at least `k` keys.
#pragma once

#include <wavesort/groups/each_position.hpp>
#include <wavesort/select/query.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Calls `body(code, position)` for each key of a line, in order, with `AtOnce` loads in flight.
template <unsigned AtOnce, class Query, class Body>
WAVESORT_DEVICE void for_line_codes(const Query& query, const line_span& line, Body body) {
  const auto length = static_cast<unsigned>(line.length);
  const auto keys = query.job.keys.at(side::input, line.in);
  WAVESORT_NO_UNROLL
  for (unsigned first = 0; first < length; first += AtOnce) {
    typename decltype(Query::job)::key loaded[AtOnce];
    unrolled<AtOnce>([&](unsigned i) { loaded[i] = keys.get(lesser(first + i, length - 1) * line.inner); });
    unrolled<AtOnce>([&](unsigned i) {
      if (first + i < length) body(query.order(loaded[i]), first + i);
    });
  }
}

/// Writes the item at `position` of a line to the output, as the one with `rank`.
template <class Query>
WAVESORT_DEVICE void write_line_item(const Query& query, const line_span& line, unsigned rank, unsigned position) {
  using job_type = decltype(Query::job);
  const job_type& job = query.job;
  const auto to = static_cast<u64>(dense_position(line, static_cast<unsigned>(query.width()), rank));
  if (job.wants_keys)
    job.keys.at(side::output, 0).set(to, job.keys.at(side::input, line.in).get(position * line.inner));
  if constexpr (job_type::has_values) job.values.at(side::output, 0).set(to, position_as_value<job_type>(position));
}

/// A visitor in which each key has a thread, which counts the keys that precede it. That is quadratic work, but suits
/// an array so small that further launches would take longer.
template <class Query>
struct count_rank {
  static constexpr tile_shape shape = counting_shape(sizeof(typename Query::code));

  Query query;

  WAVESORT_DEVICE void operator()(const line_span& line, u64 index) const {
    const auto position = static_cast<unsigned>(index);
    const auto mine = query.order(query.job.keys.at(side::input, line.in).get(position * line.inner));
    unsigned rank = 0;
    for_line_codes<shape.items>(
        query, line, [&](auto code, unsigned at) { rank += (at < position ? code <= mine : code < mine) ? 1 : 0; });
    if (rank < query.width()) write_line_item(query, line, rank, position);
  }
};

/// A visitor in which one thread keeps the head of a line in its registers, by insertion sort. `k` must be at most
/// `Capacity`.
template <class Query, unsigned Capacity>
struct insert_head {
  using code = typename Query::code;
  static constexpr tile_shape shape = insertion_shape;

  Query query;

  WAVESORT_DEVICE void operator()(const line_span& line, u64 /*index*/) const {
    const auto k = static_cast<unsigned>(query.width());
    best_keys head{};
    for_line_codes<shape.items>(query, line, [&](code next, unsigned position) { insert(head, k, next, position); });
    for_rows<Capacity, 1>(k, [&](unsigned rank) { write_line_item(query, line, rank, head.positions[rank]); });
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
