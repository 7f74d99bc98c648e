// `group_ids`, as an operation for call/call.hpp. It writes, for every item, the number of the item's group.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/groups/each_position.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Ids>
struct write_group_id {
  mutable Ids ids;

  WAVESORT_DEVICE void operator()(const auto& group, u64 index) const {
    ids[out_position(group, index)] = static_cast<element_of<Ids>>(group.number);
  }
};

/// Serves as both the array and the operation of the call, since the operation has no other arguments.
template <class Ids>
struct group_numbering {
  array_argument<Ids> ids;

  template <class... Arguments>
  static constexpr bool accepts() {
    constexpr bool writable = writable_with<Ids, element_of<Ids>>;
    static_assert(writable, "wavesort: `ids` must be writable");
    return writable;
  }

  [[nodiscard]] static hipError_t check(const auto& groups, const auto& /*self*/) {
    constexpr u64 max_groups = max_value_of<element_of<Ids>>() + 1;
    if (groups.max_groups() <= max_groups) return check_output(groups);
    return fail(hipErrorInvalidValue,
                "the type of ids is too narrow: it serves up to %" PRIu64 " groups, and there are %" PRIu64, max_groups,
                groups.max_groups());
  }

  [[nodiscard]] memory_uses uses(const auto& groups) const { return {ids.use(groups.written(), access::write)}; }

  template <class Groups>
  [[nodiscard]] auto plan(scratch_layout& layout, const Groups& groups, const auto& /*self*/) const {
    return [write = write_group_id<Ids>{ids.items}, items = item_visits<Groups>(layout, groups)](auto& gpu) {
      items.run(gpu, "write ids", write);
    };
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
