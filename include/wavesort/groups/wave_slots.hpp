// Lays several small groups out in one wave, for an `Agent` of groups/classify.hpp.
#pragma once

#include <bit>
#include <wavesort/groups/classify.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Where a slot's item lies. The begins are those of its group, counted from the agent's origin.
struct slot_place {
  unsigned slot;
  unsigned place;
  u32 in_begin;
  u32 out_begin;
};

/// A lane has `Items` consecutive slots, and each group has the same power of two of lanes.
template <unsigned Items, class GroupAt>
class wave_slots {
  static_assert(is_power_of_two(Items));
  static constexpr auto item_bits = static_cast<unsigned>(std::countr_zero(Items));

  GroupAt group_at_;
  unsigned lane_;

 public:
  unsigned lane_bits;  ///< of a group
  unsigned count;      ///< of the first `most` groups, those that fit

  WAVESORT_DEVICE wave_slots(GroupAt group_at, unsigned most)
      : group_at_(group_at),
        lane_(opaque(threadIdx.x) % wave_size),
        lane_bits(excess(group_at(0).length_bits(), item_bits)),
        count(lesser(most, wave_size >> lane_bits)) {}

  /// Calls `body(i, slot_place)` for this lane's share of the items, in the order that suits memory.
  template <class Body>
  WAVESORT_DEVICE void for_striped(Body body) const {
    const unsigned slot_bits = lane_bits + item_bits;
    unrolled<Items>([&](unsigned i) {
      const unsigned slot = i * wave_size + lane_;
      const unsigned place = slot & ((1U << slot_bits) - 1);
      const small_segment its = group_at_(lesser(slot >> slot_bits, count - 1));
      if (slot >> slot_bits < count && place <= its.last)
        body(i, slot_place{slot, place, group_at_.in_input(its.begin), group_at_.in_output(its.begin, 0)});
    });
  }

  /// The group that this lane's own slots belong to, which has no items if it is past `count`.
  [[nodiscard]] WAVESORT_DEVICE unsigned own_group() const { return lane_ >> lane_bits; }
  [[nodiscard]] WAVESORT_DEVICE unsigned own_length() const {
    return own_group() < count ? group_at_(own_group()).last + 1 : 0;
  }
  /// The place in that group of the first of them.
  [[nodiscard]] WAVESORT_DEVICE unsigned own_place() const { return (lane_ & ((1U << lane_bits) - 1)) * Items; }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
