// The pipelined pass, which the tuning tables give only to GPUs with much shared memory.
#include "support/instances/radix_instance.hpp"

namespace wavesort::test {

/// Three groups of rankers, so that one both waits for its turn and passes it on.
struct pipelined_config : tiny_config {
  static constexpr tile_shape tile{192, 4};
};

}  // namespace wavesort::test

// A Config that forces an algorithm derives from the one that it is given.
template <std::derived_from<wavesort::test::pipelined_config> Config>
inline constexpr bool wavesort::detail::pipelines_tile<Config> = true;

namespace wavesort::test {

void add_pipelined_sorters(sorter_list& list) {
  // Keys and values of one size travel as pairs, and others apart.
  radix_instance<pipelined_config, u32, u32, with_one_calls>::add<sort_family::automatic, sort_family::lsd,
                                                                  sort_family::segmented>(list, "pipelined_u32_u32");
  radix_instance<pipelined_config, double, u16>::add<sort_family::automatic>(list, "pipelined_f64_u16");
}

}  // namespace wavesort::test
