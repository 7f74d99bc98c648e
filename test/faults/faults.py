"""One-line faults in the library, each with the tests that must catch it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    name: str
    header: str  # under include/wavesort
    good: str  # occurs there once, whatever the spacing
    bad: str
    tests: str  # a GoogleTest filter
    source: str = "instances/radix_tiny_64.cpp"  # under test: the one file that is compiled with the fault


FAULTS = (
    Fault(
        "block-barrier",
        "radix/partition.hpp",
        "__syncthreads(); u32 digits[",
        "u32 digits[",
        "BucketSort.MergesTinyBucketsRoundAHeavyOne/msb_tiny_u64_u32",
    ),
    Fault(
        "block-barrier-in-place",
        "radix/on_chip_kernels.hpp",
        "__syncthreads(); // in place,",
        "// in place,",
        "AnyArraySort.SortsInEveryStorage*/lsd_tiny_u64_u32",
    ),
    Fault(
        "wave-barrier",
        "block/radix_rank.hpp",
        "atomicOr(&mine, my_bit); detail::wave_barrier();",
        "atomicOr(&mine, my_bit);",
        "AnyArraySort.KeepsKeysThatEqualThePadding/lsd_tiny_u64_u32",
    ),
    Fault(
        "wave-barrier-in-place",
        "radix/wave_sort.hpp",
        "wave_barrier(); // in place,",
        "// in place,",
        "AnySegmentedSort.SortsInEveryStorage*/segmented_tiny_u64_u32",
    ),
    Fault(
        "lane-mask-of-32-bits",
        "radix/wave_sort.hpp",
        "ballot(nearest < offset_mask_)",
        "static_cast<u32>(ballot(nearest < offset_mask_))",
        "SegmentedSort.FindsOneTieInTheLeadingBitsInAnyLane",
    ),
    Fault(
        "block-index-for-ticket",
        "engine/task_queue.hpp",
        "fetch_add(&counters_.tickets, 1)",
        "end_ == 0 ? blockIdx.x : ticket_ + gridDim.x",
        "HostileMachine.SortsWithOneResidentBlock/lsd_tiny_u64_u32",
    ),
    Fault(
        "unstable-tie",
        "radix/ranked_code.hpp",
        "position_ < other.position_ ?",
        "position_ > other.position_ ?",
        "AnySegmentedSort.KeepsDuplicates*/segmented_tiny_u64_u32",
    ),
    Fault(
        "unstable-later-pass",
        "radix/partition.hpp",
        ">> tile.ordered_from == 0",
        ">> tile.digit.shift == 0",
        "ArraySort.KeepsTheOrderOfBareKeysWhereATileNeedsIt",
        "instances/radix_tuned_32.cpp",
    ),
    Fault(
        "scatter-bound",
        "radix/partition.hpp",
        "tile.range.length - counts.count[i]",
        "~u64{0}",
        "SegmentedSort.StaysInBoundsWhenACountIsStale",
    ),
    Fault(
        "work-list-bound",
        "radix/work_lists.hpp",
        "slot < by_class[c].capacity",
        "true",
        "AnySegmentedSort.StaysInBoundsWhenSegmentsOverlap/segmented_tiny_u64_u32",
    ),
    Fault(
        "flag-of-the-last-pass",
        "radix/look_back.hpp",
        "return pass_ << (count_bits + 1);",
        "return 0;",
        "HostileMachine.SortsUnderManySchedules/lsd_tiny_u64_u32",
    ),
    Fault(
        "flag-of-the-last-call",
        "radix/look_back.hpp",
        "status[u64{tile} * radix + digit] = 0;",
        "",
        "HostileMachine.SortsUnderManySchedules/lsd_tiny_u64_u32",
    ),
    Fault(
        "carry-of-32-bits",
        "radix/look_back.hpp",
        "(base + count) |",
        "static_cast<u32>(base + count) |",
        "LookBack.*",
        "radix/look_back_test.cpp",
    ),
    Fault(
        "negative-zero",
        "core/key_order.hpp",
        "key > sign ? ~flip",
        "key >= sign ? ~flip",
        "AnyArraySort.OrdersEdgeValues*/lsd_tiny_f64",
        "instances/radix_wide_keys.cpp",
    ),
    Fault(
        "ties-unsettled",
        "radix/interpolation_sort.hpp",
        "if (!exact) settle_ties(staged, nearest);",
        "",
        "BucketSort.SortsCrowdedKeys/msb_tiny_u64_u32",
    ),
    Fault(
        "ties-misplaced",
        "radix/interpolation_sort.hpp",
        "ranked(other[0]) < ranked(mine[0])",
        "ranked(mine[0]) < ranked(other[0])",
        "BucketSort.SortsCrowdedKeys/msb_tiny_u64_u32",
    ),
    Fault(
        "deep-bins-unstable",
        "radix/interpolation_sort.hpp",
        "tile_.position(i) * a_position",
        "~(tile_.position(i) * a_position)",
        "BucketSort.SortsCrowdedKeys/msb_tiny_u64_u32",
    ),
    Fault(
        "deep-bins-all-equal",
        "radix/interpolation_sort.hpp",
        "if ((differs >> i & 1) != 0) atomicOr(&word(i), mixed);",
        "",
        "BucketSort.SortsCrowdedKeys/msb_tiny_u64_u32",
    ),
    Fault(
        "crowd-in-order-but-the-last",
        "radix/interpolation_sort.hpp",
        "sorted && position < count_",
        "sorted && position + 1 < count_",
        "Buckets.OfEqualKeysAreNotTakenForSortedWithOneDescent",
    ),
    Fault(
        "small-tie-unseen",
        "radix/wave_sort.hpp",
        "nearest < offset_mask_",
        "nearest == 0",
        "SegmentedSort.FindsOneTieInTheLeadingBitsInAnyLane",
    ),
    Fault(
        "bitonic-unstable",
        "radix/on_chip_sort.hpp",
        "keys[position]), position);",
        "keys[position]), 0);",
        "BucketSort.SortsCrowdedKeys/msb_tiny_u64_u32",
    ),
    Fault(
        "sorted-but-between-tiles",
        "radix/histogram.hpp",
        "first + i * threads + threadIdx.x + 1,",
        "first + larger(i * threads + threadIdx.x, 1),",
        "OneDescent.IsNotTakenForOrder/BetweenTiles",
        "instances/radix_narrow_keys.cpp",
    ),
    Fault(
        "sorted-but-the-last",
        "radix/histogram.hpp",
        "threadIdx.x + 1, n - 1);",
        "threadIdx.x + 1, n - 2);",
        "OneDescent.IsNotTakenForOrder/AtTheEnd",
        "instances/radix_narrow_keys.cpp",
    ),
    Fault(
        "no-room-for-a-short-count",
        "radix/workspace.hpp",
        "* levels + 1;",
        "* levels;",
        "ArraySort.SortsAFewBytesCountedOnTheDeviceInALargeCapacity",
        "instances/radix_narrow_keys.cpp",
    ),
    Fault(
        "common-digit-unranked",
        "block/radix_rank.hpp",
        "seen += voters << 16;",
        "seen += voters << 17;",
        "AnyArraySort.KeepsKeysThatEqualThePadding/lsd_tiny_u64_u32",
    ),
    Fault(
        "merge-bound-wraps",
        "radix/rank_count_kernel.hpp",
        " || bound[i] < my.mine",
        "",
        "AnyShortSort.*/auto_tiny_u64_u32",
    ),
    Fault(
        "count-ranks-in-place",
        "radix/short_array_sort.hpp",
        "job_.target(side::input, side::output) != side::output",
        "false",
        "ShortSort.CountsRanksInOneLaunchUnlessInPlace",
    ),
    Fault(
        "segment-between-reaches",
        "radix/classify.hpp",
        "begin - self.origin >= self.reach",
        "begin - self.origin + 1 >= self.reach",
        "SegmentedSort.SortsSegmentsOnBothSidesOfAReach",
    ),
    Fault(
        "nan-at-the-wrong-end-of-a-scale",
        "radix/float_scale.hpp",
        "by_bits ? sign : 0,",
        "0,",
        "ArraySort.SweepsByAScaleOnlyFloatsThatItSpreads",
        "instances/radix_tuned_32.cpp",
    ),
    Fault(
        "swap-after-failure",
        "device/radix_call.hpp",
        "run.ok() && swapped",
        "swapped",
        "HostileMachine.ReturnsEachFailureAndThenWorks/lsd_tiny_u64_u32",
    ),
)
