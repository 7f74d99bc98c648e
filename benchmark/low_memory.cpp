// Rows for the sorts in little memory, beside our ordinary sort in place and the peer's sort out of place.
#include <wavesort/device/low_memory_sort.hpp>
#include <wavesort/device/sort.hpp>

#include "harness/one_call.hpp"
#include "harness/sorts.hpp"

namespace bench::low_memory {
namespace {

/// `Value` is void for keys alone.
template <class Key, class Value>
std::vector<contender> both_sorts(const sort_call& call) {
  const auto frugal = [data = typed_call<Key, Value>(call), n = call.n](const wavesort::options& how) {
    if constexpr (std::is_void_v<Value>) {
      return wavesort::low_memory_sort_keys(data.keys_out, n, how);
    } else {
      return wavesort::low_memory_sort_pairs(data.keys_out, data.values_out, n, how);
    }
  };
  const auto ordinary = [data = typed_call<Key, Value>(call), n = call.n](const wavesort::options& how) {
    if constexpr (std::is_void_v<Value>) {
      return wavesort::sort_keys(data.keys_out, data.keys_out, n, how);
    } else {
      return wavesort::sort_pairs(data.keys_out, data.keys_out, data.values_out, data.values_out, n, how);
    }
  };
  return {one_call<wavesort::options>("wavesort", frugal), one_call<wavesort::options>("ordinary", ordinary)};
}

template <class Key, class Value>
comparison compare_in_place(arena& memory, contender_maker peer, std::size_t n, distribution keys) {
  std::vector inputs{generate(memory, n, sizeof(Key), keys)};
  std::vector outputs{memory.take(inputs[0].size())};
  sort_call call{
      .keys_in = inputs[0].data(), .keys_out = outputs[0].data(), .n = static_cast<int>(n), .end_bit = 8 * sizeof(Key)};
  if constexpr (!std::is_void_v<Value>) {
    call.values_in = inputs.emplace_back(generate(memory, n, sizeof(Value), distribution::positions)).data();
    call.values_out = outputs.emplace_back(memory.take(inputs[1].size())).data();
  }
  std::vector<contender> ours = both_sorts<Key, Value>(call);
  for (contender& each : ours) {
    each.reload = [=] {
      for (std::size_t i = 0; i < inputs.size(); ++i) copy(inputs[i], outputs[i]);
    };
  }
  return {.items = n, .outputs = outputs, .ours = ours, .peers = peer(call)};
}

template <class Key, class Value>
void add_type(const std::string& type) {
  const contender_maker peer = peer_of("radix/" + type);
  if (peer == nullptr) return;
  const auto add = [&](const char* label, distribution keys) {
    for (const unsigned exponent : {24U, 26U, 28U}) {
      const std::size_t n = std::size_t{1} << exponent;
      add_row("low_memory/" + type + '/' + label + '_' + size_name(n),
              [=](arena& memory) { return compare_in_place<Key, Value>(memory, peer, n, keys); });
    }
  };
  add("uniform", distribution::uniform);
  add("zipf", distribution::zipf);
  add("and_of_four", distribution::and_of_four);
  add("all_equal", distribution::all_equal);
}

const row_group low_memory_rows("low_memory", [] {
  add_type<u32, u32>("u32_u32");
  add_type<u64, void>("u64");
});

}  // namespace
}  // namespace bench::low_memory
