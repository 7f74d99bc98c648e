#include "support/instances/radix_instance.hpp"

namespace wavesort::test {

void add_tuned_64_bit_sorters(sorter_list& list) {
  radix_instance<default_config, u64, u32>::add_all(list, "tuned_u64_u32");
}

}  // namespace wavesort::test
