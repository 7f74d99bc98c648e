// A program written for CUB. `library` names cub or wavesort::cub_api.

/// `call(scratch, bytes, keys, values)` leaves its result in the arrays numbered `side`, or in `Current()`.
template <class Key, class Call>
void record(results& all, const std::string& name, const outcome& wanted, bool pairs, int side, Call call) {
  SCOPED_TRACE(name);
  const arrays<Key> data;
  library::DoubleBuffer<Key> keys(data.keys[0].data(), data.keys[1].data());
  library::DoubleBuffer<u32> values(data.values[0].data(), data.values[1].data());
  std::size_t bytes = 0;
  test::require(call(nullptr, bytes, keys, values));
  const test::device_buffer scratch(bytes);
  test::require(call(scratch.data(), bytes, keys, values));
  test::require(hipDeviceSynchronize());
  all[name] = data.checked(wanted, side + keys.selector, pairs);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists of arguments
#define RECORD(Key, function, pairs, side, wanted, ...)                                \
  record<Key>(all, #function "(" #__VA_ARGS__ ")", wanted, pairs, side,                \
              [&](void* scratch, std::size_t& bytes, library::DoubleBuffer<Key>& keys, \
                  [[maybe_unused]] library::DoubleBuffer<u32>& values) {               \
                return library::function(scratch, bytes, __VA_ARGS__);                 \
              })

#define RECORD_FORMS(Key, keys_sort, pairs_sort, wanted, ...)                                                      \
  RECORD(Key, keys_sort, false, 1, wanted, keys.Current(), keys.Alternate(), __VA_ARGS__);                         \
  RECORD(Key, pairs_sort, true, 1, wanted, keys.Current(), keys.Alternate(), values.Current(), values.Alternate(), \
         __VA_ARGS__);                                                                                             \
  RECORD(Key, keys_sort, false, 0, wanted, keys, __VA_ARGS__);                                                     \
  RECORD(Key, pairs_sort, true, 0, wanted, keys, values, __VA_ARGS__)

#define RECORD_DIRECTIONS(Key, prefix, wanted, ...)                    \
  RECORD_FORMS(Key, prefix##Keys, prefix##Pairs, wanted, __VA_ARGS__); \
  RECORD_FORMS(Key, prefix##KeysDescending, prefix##PairsDescending, falling(wanted), __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

inline outcome falling(outcome wanted) {
  wanted.descending = true;
  return wanted;
}

inline void sort_arrays(results& all) {
  const outcome whole;
  const outcome middle{false, 4, 28};
  const outcome low_byte{true, 0, 8};
  RECORD_DIRECTIONS(u32, DeviceRadixSort::Sort, whole, n);
  RECORD_DIRECTIONS(u32, DeviceRadixSort::Sort, middle, n, 4, 28, nullptr);
  RECORD_DIRECTIONS(trade, DeviceRadixSort::Sort, whole, n, by_day_and_price{});
  RECORD_DIRECTIONS(trade, DeviceRadixSort::Sort, middle, n, by_day_and_price{}, 4, 28);

  const by_low_byte_falling less;
  RECORD(u32, DeviceMergeSort::SortKeys, false, 0, low_byte, keys.Current(), n, less);
  RECORD(u32, DeviceMergeSort::StableSortKeys, false, 0, low_byte, keys.Current(), n, less, nullptr);
  RECORD(u32, DeviceMergeSort::SortKeysCopy, false, 1, low_byte, keys.Current(), keys.Alternate(), n, less);
  RECORD(u32, DeviceMergeSort::StableSortKeysCopy, false, 1, low_byte, keys.Current(), keys.Alternate(), n, less);
  RECORD(u32, DeviceMergeSort::SortPairs, true, 0, low_byte, keys.Current(), values.Current(), n, less);
  RECORD(u32, DeviceMergeSort::StableSortPairs, true, 0, low_byte, keys.Current(), values.Current(), n, less);
  RECORD(u32, DeviceMergeSort::SortPairsCopy, true, 1, low_byte, keys.Current(), values.Current(), keys.Alternate(),
         values.Alternate(), n, less);
}

// The keys of a short segment all differ, so a sort that CUB does not promise to be stable has one result too.
inline void sort_segments(results& all) {
  const std::vector<int> cuts{0, 0, 5, 12, 900, n};
  const test::device_array<int> offsets(cuts);
  const int* const begins = offsets.data();
  const outcome whole{false, 0, 32, cuts};
  const outcome middle{false, 4, 28, cuts};
  RECORD_DIRECTIONS(u32, DeviceSegmentedRadixSort::Sort, middle, n, 5, begins, begins + 1, 4, 28);
  RECORD_DIRECTIONS(u32, DeviceSegmentedSort::Sort, whole, n, 5, begins, begins + 1);
  RECORD_DIRECTIONS(u32, DeviceSegmentedSort::StableSort, whole, n, 5, begins, begins + 1, nullptr);
}

#undef RECORD
#undef RECORD_FORMS
#undef RECORD_DIRECTIONS

template <class Key>
using radix_block = library::BlockRadixSort<Key, threads, items, u32>;
using merge_block = library::BlockMergeSort<u32, threads, items, u32>;

__device__ inline void sort_tile(int form, u32 (&keys)[items], u32 (&values)[items]) {
  __shared__ union {
    radix_block<u32>::TempStorage radix;
    merge_block::TempStorage merge;
  } shared;
  if (form == 0) library::BlockRadixSort<u32, threads, items, library::NullType, 6>().Sort(keys, 8);
  if (form == 1) radix_block<u32>(shared.radix).Sort(keys, values);
  if (form == 2) radix_block<u32>(shared.radix).SortDescending(keys, values, 4, 28);
  if (form == 3) radix_block<u32>(shared.radix).SortBlockedToStriped(keys, values);
  if (form == 4) library::BlockRadixSort<u32, threads, items>().SortDescendingBlockedToStriped(keys);
  if (form == 5) library::BlockMergeSort<u32, threads, items>().Sort(keys, by_low_byte_falling{});
  if (form == 6) merge_block(shared.merge).Sort(keys, values, by_low_byte_falling{});
  if (form == 7) merge_block(shared.merge).StableSort(keys, values, by_low_byte_falling{}, 100, 0U);
  if (form == 8) merge_block(shared.merge).StableSort(keys, by_low_byte_falling{}, 100, 0U);
}

__device__ inline void sort_tile(int form, trade (&keys)[items], u32 (&values)[items]) {
  __shared__ radix_block<trade>::TempStorage shared;
  if (form == 0) library::BlockRadixSort<trade, threads, items>().Sort(keys, by_day_and_price{});
  if (form == 1) radix_block<trade>(shared).SortDescending(keys, values, by_day_and_price{}, 4, 36);
  if (form == 2) radix_block<trade>(shared).SortBlockedToStriped(keys, values, by_day_and_price{});
}

template <class Key>
__global__ void sort_in_block(int form, Key* all_keys, u32* all_values) {
  Key keys[items];
  u32 values[items];
  for (unsigned i = 0; i < items; ++i) {
    keys[i] = all_keys[threadIdx.x * items + i];
    values[i] = all_values[threadIdx.x * items + i];
  }
  sort_tile(form, keys, values);
  for (unsigned i = 0; i < items; ++i) {
    all_keys[threadIdx.x * items + i] = keys[i];
    all_values[threadIdx.x * items + i] = values[i];
  }
}

/// Each form's outcome, and whether it has values.
template <class Key>
void sort_in_blocks(results& all, const std::string& name, const std::vector<std::pair<outcome, bool>>& forms) {
  int form = 0;
  for (const auto& [wanted, pairs] : forms) {
    SCOPED_TRACE(name + std::to_string(form));
    const arrays<Key> data;
    hipLaunchKernelGGL(sort_in_block<Key>, 1, threads, 0, nullptr, form, data.keys[0].data(), data.values[0].data());
    test::require(hipDeviceSynchronize());
    all[name + std::to_string(form++)] = data.checked(wanted, 0, pairs);
  }
}

inline results every_sort() {
  results all;
  sort_arrays(all);
  sort_segments(all);
  const std::vector<int> whole{0, tile};
  const std::vector<int> part{0, 100};
  sort_in_blocks<u32>(all, "a block of numbers, form ",
                      {{{false, 8, 32, whole}, false},
                       {{false, 0, 32, whole}, true},
                       {{true, 4, 28, whole}, true},
                       {{false, 0, 32, whole, true}, true},
                       {{true, 0, 32, whole, true}, false},
                       {{true, 0, 8, whole}, false},
                       {{true, 0, 8, whole}, true},
                       {{true, 0, 8, part}, true},
                       {{true, 0, 8, part}, false}});
  sort_in_blocks<trade>(
      all, "a block of structs, form ",
      {{{false, 0, 48, whole}, false}, {{true, 4, 36, whole}, true}, {{false, 0, 48, whole, true}, true}});
  return all;
}
