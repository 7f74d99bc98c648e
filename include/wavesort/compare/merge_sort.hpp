// The host side of `merge`, and of `merge_sort` of one array. The sort is a bottom-up merge sort: one launch sorts each
// tile, and each later launch merges pairs of sorted runs by merge path.
#pragma once

#include <wavesort/compare/merge_kernel.hpp>
#include <wavesort/compare/sort_tiles_kernel.hpp>
#include <wavesort/launch/launcher.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Config, class Keys, class Values, class Less>
using merge_tuning_for =
    merge_tuning<larger(sizeof(typename Keys::piece), lesser(sizeof(typename Values::piece), widest_access)),
                 Values::pieces != 0, Values::pieces == 0 && ties_are_identical<typename Keys::piece, Less>,
                 tile_setting<Config>>;

/// Divides the tiles into batches, whose number is a multiple of the resident blocks if there are enough tiles. Returns
/// how many blocks it launched.
template <class Kernel>
unsigned launch_pass(launcher& gpu, Kernel kernel, u64 block_limit = launcher::max_blocks) {
  const u64 tiles = ceil_div(kernel.pass.count, capacity_of(gpu.shape_of<Kernel>()));
  const u64 resident = lesser(gpu.resident_blocks<Kernel>(), block_limit);
  const u64 batches = lesser(tiles, resident * ceil_div(tiles, resident * max_tiles_per_batch));
  kernel.batches = {batches, static_cast<unsigned>(tiles / batches), tiles % batches};
  const u64 blocks = lesser(batches, block_limit / resident * resident);
  gpu.launch("merge", blocks, kernel);
  return static_cast<unsigned>(blocks);
}

/// The inputs might not be sorted, so no comparator is trusted here. `tally` has `merge_tally_words` words.
template <class Config, class Keys, class Values, class Less>
void launch_merge(launcher& gpu, const Keys& keys, const Values& values, Less less, u64 a_count, u64 b_count,
                  u64* tally) {
  using kernel = merge_kernel<Keys, Values, Less, merge_tuning_for<Config, Keys, Values, Less>, false>;
  const u64 count = a_count + b_count;
  merge_pass pass{count, a_count, ~u64{0}, true, side::input, side::output};
  pass.tally = tally;
  const unsigned blocks = launch_pass(gpu, kernel{keys, values, less, pass}, merge_tally_words(count));
  if (count > capacity_of(gpu.shape_of<kernel>())) {
    gpu.launch_resident("check merge", blocks,
                        undo_merge_kernel<Keys, Values>{keys, values, a_count, count, side::input, tally, blocks});
  }
}

/// Sorts the tiles, and then merges runs back and forth between the output and the spare array. The sorted tiles go to
/// whichever side makes the last pass end in the output. `tallies` has `max_merge_passes` words, unless the comparator
/// is trusted.
template <class Config, class Keys, class Values, class Less>
void launch_merge_sort(launcher& gpu, const Keys& keys, const Values& values, Less less, u64 count, u64* tallies) {
  using tuning = merge_tuning_for<Config, Keys, Values, Less>;
  using sort = sort_tiles_kernel<Keys, Values, Less, tuning, false>;
  using key_runs = merge_buffers<Keys, Keys, Keys>;
  using value_runs = merge_buffers<Values, Values, Values>;
  constexpr bool trusted = is_trusted_order<typename Keys::piece, Less>;
  using merge = merge_kernel<key_runs, value_runs, Less, tuning, trusted>;
  if constexpr (tuning::has_single_tile_sort && !has_iterators<Values>) {
    using sort_single_tile = sort_tiles_kernel<Keys, Values, Less, tuning, true>;
    if (count <= capacity_of(gpu.shape_of<sort_single_tile>())) {
      gpu.launch("sort one tile", 1, sort_single_tile{keys, values, less, count, side::output, nullptr});
      return;
    }
  }
  const u64 sort_tile = capacity_of(gpu.shape_of<sort>());
  const u64 merge_tile = capacity_of(gpu.shape_of<merge>());

  side where = side::output;
  u64 final_length = sort_tile;
  for (; final_length < count; final_length *= 2) where = other(where);
  // An input iterator may read from an output array, so no tile may write the output while others still read. Even a
  // single tile writes its keys before it reads its values. The tiles then go to the spare array, and an extra pass
  // copies.
  if ((has_iterators<Values> || (has_iterators<Keys> && count > sort_tile)) && where == side::output) {
    where = side::spare;
    final_length *= 2;
  }
  gpu.launch("sort tiles", ceil_div(count, sort_tile), sort{keys, values, less, count, where, tallies});
  const key_runs all_keys{keys, keys, keys};
  const value_runs all_values{values, values, values};
  const u64* previous_tally = nullptr;
  for (u64 length = sort_tile; length < final_length; length *= 2) {
    const u64 pair_mask = 2 * length / merge_tile - 1;
    const merge_pass pass{count, length, pair_mask, false, where, other(where), tallies, previous_tally};
    launch_pass(gpu, merge{all_keys, all_values, less, pass});
    where = other(where);
    if constexpr (!trusted) previous_tally = tallies++;
  }
  if constexpr (!trusted) {
    const undo_merge_kernel<key_runs, value_runs> undo{all_keys,    all_values,     count, count,
                                                       side::spare, previous_tally, 1};
    if (previous_tally != nullptr) gpu.launch_resident("check merge", ceil_div(count, merge_tile), undo);
  }
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
