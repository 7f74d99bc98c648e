// Moves the values of an on-chip sort. The sort only finds which input position each output position comes from. The
// values are then gathered once, one piece at a time.
#pragma once

#include <wavesort/launch/buffers.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Whether the values on side `from` are generated positions, as in an argsort. Only integer values can be.
template <class Values>
WAVESORT_DEVICE bool are_positions(const Values& values, [[maybe_unused]] side from) {
  if constexpr (Values::pieces == 1 && std::unsigned_integral<typename Values::piece>) {
    return values.generates(from);
  } else {
    return false;
  }
}

/// Where values are read and written. A thread's offsets count from `position` in the range that starts at `begin`.
struct gather_route {
  side from;
  side to;
  u64 begin;
  unsigned position = 0;
  u64 earlier = 0;  ///< the items of the group that come before the range
  u64 shift = 0;    ///< from `begin` to where the range goes, modulo 2^64
};

/// `reads(read)` must call `read(i, offset, start)` for each of this thread's values. `offset` is the value's position
/// in its group, and `start` is where that group begins, which is zero unless a wave sorts several groups. `write(view,
/// pieces, part)` stores one piece of each value. `move_keys()` runs while the first pieces are being loaded.
/// `barrier()` synchronises the threads that share the group.
template <unsigned Items, class Values, class Reads, class MoveKeys, class Barrier, class Write>
WAVESORT_DEVICE void gather_values([[maybe_unused]] const Values& values, [[maybe_unused]] gather_route route,
                                   [[maybe_unused]] Reads reads, MoveKeys move_keys, [[maybe_unused]] Barrier barrier,
                                   [[maybe_unused]] Write write) {
  if constexpr (Values::pieces == 0) {
    move_keys();
  } else {
    using piece = typename Values::piece;
    piece pieces[Items]{};
    const auto read = [&](unsigned part) {
      if (are_positions(values, route.from)) {
        reads([&](unsigned i, u32 offset, u32 /*start*/) {
          pieces[i] = copy_bits<piece>(route.earlier + (route.position + offset));
        });
      } else {
        const auto from = values.at(route.from, route.begin + route.position);
        reads([&](unsigned i, u32 offset, u32 start) { pieces[i] = from.get(start + offset, part); });
      }
    };
    read(0);
    if constexpr (has_iterators<Values>) barrier();  // an iterator may read where the keys go
    move_keys();
    WAVESORT_NO_UNROLL
    for (unsigned part = 0; part < Values::pieces; ++part) {
      if (part != 0) read(part);
      barrier();  // in place, all of a piece is read before any is written
      write(values.at(route.to, route.begin + route.shift + route.position), pieces, part);
    }
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
