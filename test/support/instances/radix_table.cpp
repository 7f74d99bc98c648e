#include "support/instances/radix_table.hpp"

#include <stdexcept>

namespace wavesort::test {

const sorter_list& all_sorters() {
  static const sorter_list all = [] {
    sorter_list list;
    add_tuned_32_bit_sorters(list);
    add_tuned_64_bit_sorters(list);
    add_narrow_key_sorters(list);
    add_tiny_64_bit_sorters(list);
    add_pipelined_sorters(list);
    add_wide_key_sorters(list);
    add_unusual_range_sorters(list);
    return list;
  }();
  return all;
}

sorter_list sorters_where(const std::function<bool(const sorter&)>& wanted) {
  sorter_list list = all_sorters();
  std::erase_if(list, std::not_fn(wanted));
  if (list.empty()) throw std::invalid_argument("a test asked for sorters of which there are none");
  return list;
}

sorter_list sorters_of(std::string_view instance) {
  return sorters_where([&](const sorter& sort) { return sort.name.substr(sort.name.find('_') + 1) == instance; });
}

const sorter& sorter_named(std::string_view name) {
  for (const sorter& sort : all_sorters()) {
    if (sort.name == name) return sort;
  }
  throw std::invalid_argument("there is no sorter named " + std::string(name));
}

}  // namespace wavesort::test
