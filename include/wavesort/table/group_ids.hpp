// `group_ids`, as an operation for call/call.hpp.
#pragma once

#include <wavesort/call/call.hpp>
#include <wavesort/groups/each_place.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Ids>
struct write_group_id {
  mutable Ids ids;

  WAVESORT_DEVICE void operator()(const auto& group, u64 place) const {
    ids[out_position(group, place)] = static_cast<element_of<Ids>>(group.number);
  }
};

/// The array is also the operation, which has no other arguments.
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
    constexpr u64 most = most_in<element_of<Ids>>() + 1;
    if (groups.most_groups() <= most) return check_output(groups);
    return fail(hipErrorInvalidValue,
                "the type of ids is too narrow: it serves up to %" PRIu64 " groups, and there are %" PRIu64, most,
                groups.most_groups());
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
