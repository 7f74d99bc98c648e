// Every radix sort that the tests compile. Compiling is what they cost, so a new test should use one of these.
#pragma once

#include <functional>
#include <string_view>

#include "support/sorter.hpp"

namespace wavesort::test {

using sorter_list = std::vector<sorter>;

const sorter_list& all_sorters();
sorter_list sorters_where(const std::function<bool(const sorter&)>& wanted);
/// Each family of one instance, such as "tiny_u64_u32".
sorter_list sorters_of(std::string_view instance);
const sorter& sorter_named(std::string_view name);

// One for each source file. Types that share kernels share a file.
void add_tuned_32_bit_sorters(sorter_list& list);
void add_tuned_64_bit_sorters(sorter_list& list);
void add_narrow_key_sorters(sorter_list& list);
void add_tiny_64_bit_sorters(sorter_list& list);
void add_pipelined_sorters(sorter_list& list);
void add_wide_key_sorters(sorter_list& list);
void add_unusual_range_sorters(sorter_list& list);

}  // namespace wavesort::test
