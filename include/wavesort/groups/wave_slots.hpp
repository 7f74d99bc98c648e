// Maps a wave's slots to the items of several small groups, for an agent of groups/classify.hpp.
#pragma once

#include <bit>
#include <wavesort/groups/classify.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Where a slot's item lies: its position in its group, and that group's offsets from the origin.
struct slot_position {
  unsigned slot;
  unsigned position;
  u32 in_begin;
  u32 out_begin;
};

/// A lane has `Items` consecutive slots. Every group gets the same number of lanes, which is a power of two.
template <unsigned Items, class GroupAt>
class wave_slots {
  static_assert(is_power_of_two(Items));
  static constexpr auto item_bits = static_cast<unsigned>(std::countr_zero(Items));

  GroupAt group_at_;
  unsigned lane_;

 public:
  unsigned lane_bits;  ///< log2 of the lanes per group
  unsigned count;      ///< how many of the groups on offer fit in the wave

  WAVESORT_DEVICE wave_slots(GroupAt group_at, unsigned offered)
      : group_at_(group_at),
        lane_(opaque(threadIdx.x) % wave_size),
        lane_bits(excess(group_at(0).length_bits(), item_bits)),
        count(lesser(offered, wave_size >> lane_bits)) {}

  /// Calls `body(i, slot_position)` for this lane's items in the striped arrangement, whose accesses are coalesced.
  template <class Body>
  WAVESORT_DEVICE void for_striped(Body body) const {
    const unsigned slot_bits = lane_bits + item_bits;
    unrolled<Items>([&](unsigned i) {
      const unsigned slot = i * wave_size + lane_;
      const unsigned position = slot & ((1U << slot_bits) - 1);
      const small_segment group = group_at_(lesser(slot >> slot_bits, count - 1));
      if (slot >> slot_bits < count && position <= group.last)
        body(i, slot_position{slot, position, group_at_.in_input(group.begin), group_at_.in_output(group.begin, 0)});
    });
  }

  /// The group that this lane's consecutive slots belong to. Its length is zero if it is past `count`.
  [[nodiscard]] WAVESORT_DEVICE unsigned own_group() const { return lane_ >> lane_bits; }
  [[nodiscard]] WAVESORT_DEVICE unsigned own_length() const {
    return own_group() < count ? group_at_(own_group()).last + 1 : 0;
  }
  /// The position of this lane's first slot in that group.
  [[nodiscard]] WAVESORT_DEVICE unsigned own_position() const { return (lane_ & ((1U << lane_bits) - 1)) * Items; }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
