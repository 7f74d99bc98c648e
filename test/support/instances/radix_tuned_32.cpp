#include "support/instances/radix_instance.hpp"

namespace wavesort::test {

void add_tuned_32_bit_sorters(sorter_list& list) {
  radix_instance<default_config, u32, void, with_one_calls>::add_all(list, "tuned_u32");
  radix_instance<default_config, std::int32_t>::add<sort_family::automatic>(list, "tuned_i32");
  radix_instance<default_config, float, u32>::add_all(list, "tuned_f32_u32");
}

}  // namespace wavesort::test
