#include "support/instances/radix_instance.hpp"

namespace wavesort::test {

void add_narrow_key_sorters(sorter_list& list) {
  using odd_value = payload<3, 1>;
  radix_instance<tiny_config, u8, odd_value, with_one_calls>::add<sort_family::automatic, sort_family::msb>(
      list, "tiny_u8_bytes3");
  radix_instance<tiny_config, std::int8_t, odd_value>::add<sort_family::automatic>(list, "tiny_i8_bytes3");
  radix_instance<tiny_config, bool, odd_value>::add<sort_family::automatic, sort_family::msb, sort_family::segmented>(
      list, "tiny_bool_bytes3");

  using aligned_value = payload<64, 64>;
  radix_instance<tiny_config, u16, aligned_value>::add<sort_family::automatic>(list, "tiny_u16_aligned64");
  radix_instance<tiny_config, std::int16_t, aligned_value>::add<sort_family::automatic>(list, "tiny_i16_aligned64");

  radix_instance<tiny_config, half, u16>::add<sort_family::automatic, sort_family::segmented>(list, "tiny_half_u16");
  radix_instance<tiny_config, bfloat16, u16>::add<sort_family::automatic, sort_family::msb>(list, "tiny_bfloat16_u16");
}

}  // namespace wavesort::test
