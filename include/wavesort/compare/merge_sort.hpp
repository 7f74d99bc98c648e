// The launches of `merge` and `merge_sort`.
#pragma once

#include <wavesort/compare/merge_kernels.hpp>
#include <wavesort/engine/launcher.hpp>

namespace wavesort::detail {

template <class Config, class Keys, class Values, class Less>
using merge_tuning_for =
    merge_tuning<larger(sizeof(typename Keys::piece), lesser(sizeof(typename Values::piece), widest_access)),
                 Values::pieces == 0 && ties_are_identical<typename Keys::piece, Less>, tile_setting<Config>>;

/// Cuts the tiles into batches that fill the GPU a whole number of times.
template <class Kernel>
void launch_merge(launcher& run, Kernel kernel) {
  const u64 tiles = ceil_div(kernel.count, capacity_of(run.shape_of<Kernel>()));
  const u64 resident = run.resident_blocks<Kernel>();
  kernel.batch = static_cast<unsigned>(ceil_div(tiles, resident * ceil_div(tiles, resident * most_tiles_a_batch)));
  run.launch("merge", ceil_div(tiles, kernel.batch), kernel);
}

template <class Config, class Keys, class Values, class Less>
[[nodiscard]] hipError_t run_merge(const Keys& keys, const Values& values, Less less, u64 a_count, u64 b_count,
                                   hipStream_t stream, bool debug) {
  using kernel = merge_kernel<Keys, Values, Less, merge_tuning_for<Config, Keys, Values, Less>>;
  launcher run(stream, debug, std::type_identity<kernel>{});
  launch_merge(run,
               kernel{keys, values, less, a_count + b_count, a_count, ~u64{0}, true, side::input, side::output, 0});
  return run.error();
}

/// Sorts the tiles, then merges runs back and forth. The tiles go to whichever side makes the output the last.
template <class Config, class Keys, class Values, class Less>
[[nodiscard]] hipError_t run_merge_sort(const Keys& keys, const Values& values, Less less, u64 count,
                                        hipStream_t stream, bool debug) {
  using tuning = merge_tuning_for<Config, Keys, Values, Less>;
  using sort = sort_tiles_kernel<Keys, Values, Less, tuning, false>;
  using merge = merge_kernel<merge_buffers<Keys, Keys, Keys>, merge_buffers<Values, Values, Values>, Less, tuning>;
  launcher run(stream, debug, std::type_identity<sort>{});
  if constexpr (tuning::has_alone) {
    using alone = sort_tiles_kernel<Keys, Values, Less, tuning, true>;
    if (count <= capacity_of(run.shape_of<alone>())) {
      run.launch("sort one tile", 1, alone{keys, values, less, count, side::output});
      return run.error();
    }
  }
  const u64 sort_tile = capacity_of(run.shape_of<sort>());
  const u64 merge_tile = capacity_of(run.shape_of<merge>());

  side where = side::output;
  for (u64 length = sort_tile; length < count; length *= 2) where = other(where);
  run.launch("sort tiles", ceil_div(count, sort_tile), sort{keys, values, less, count, where});
  for (u64 length = sort_tile; length < count; length *= 2) {
    const u64 pair_mask = 2 * length / merge_tile - 1;
    launch_merge(run, merge{{keys, keys, keys},
                            {values, values, values},
                            less,
                            count,
                            length,
                            pair_mask,
                            false,
                            where,
                            other(where),
                            0});
    where = other(where);
  }
  return run.error();
}

}  // namespace wavesort::detail
