#include "support/instances/radix_instance.hpp"

namespace wavesort::test {

void add_wide_key_sorters(sorter_list& list) {
  radix_instance<tiny_config, u128, u64>::add<sort_family::automatic, sort_family::segmented>(list, "tiny_u128_u64");
  radix_instance<tiny_config, i128, u64>::add<sort_family::msb>(list, "tiny_i128_u64");
  radix_instance<tiny_config, double>::add<sort_family::lsd>(list, "tiny_f64");
  radix_instance<tiny_config, float, u32, with_one_calls>::add<sort_family::automatic>(list, "tiny_f32_u32");
}

}  // namespace wavesort::test
