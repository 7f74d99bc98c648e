#include "harness/sorts.hpp"

#include <algorithm>
#include <map>

namespace bench {
namespace {

struct both_sides {
  contender_maker ours = nullptr;
  contender_maker peer = nullptr;
};

std::map<std::string, both_sides>& instances() {
  static std::map<std::string, both_sides> registered;
  return registered;
}

std::size_t value_width(const std::string& type) {
  const std::size_t separator = type.find('_');
  return separator == std::string::npos ? 0 : format_of(type.substr(separator + 1)).width;
}

buffer generate_keys(arena& memory, const sort_input& input, key_format format) {
  if (const auto* kind = std::get_if<real_kind>(&input.keys)) return generate(memory, input.n, format, *kind);
  return generate(memory, input.n, format.width, std::get<distribution>(input.keys));
}

comparison prepare_sort(arena& memory, both_sides sides, const std::string& type, const sort_input& input) {
  const std::size_t width = format_of(type).width;
  std::vector<buffer> outputs{memory.take(input.n * width)};
  sort_call call{.keys_in = generate_keys(memory, input, format_of(type)).data(),
                 .keys_out = outputs.back().data(),
                 .n = static_cast<int>(input.n),
                 .end_bit = input.end_bit != 0 ? input.end_bit : static_cast<unsigned>(8 * width)};
  if (const std::size_t bytes = value_width(type); bytes != 0) {
    const std::size_t word_bytes = std::min(bytes, sizeof(u64));
    call.values_in = generate(memory, input.n * bytes / word_bytes, word_bytes, distribution::positions).data();
    call.values_out = outputs.emplace_back(memory.take(input.n * bytes)).data();
  }
  if (input.offsets) {
    const buffer offsets = input.offsets(memory);
    call.segments = static_cast<int>(offsets.size() / sizeof(int)) - 1;
    call.offsets = reinterpret_cast<const int*>(offsets.data());
  }
  return {.items = input.n,
          .outputs = outputs,
          .ours = sides.ours(call),
          .peers = sides.peer(call),
          .budget_milliseconds = input.budget_milliseconds};
}

}  // namespace

key_format format_of(const std::string& type) {
  return {.is_float = type[0] == 'f', .width = std::stoul(type.substr(1)) / (type[0] == 'B' ? 1 : 8)};
}

sort_instance::sort_instance(const char* name, side whose, contender_maker make) noexcept {
  both_sides& sides = instances()[name];
  (whose == side::ours ? sides.ours : sides.peer) = make;
}

contender_maker peer_of(const std::string& name) {
  const auto found = instances().find(name);
  return found == instances().end() ? nullptr : found->second.peer;
}

void add_sort_row(const std::string& table, const std::string& type, const std::string& label, const sort_input& input,
                  bool headline) {
  const auto found = instances().find((input.offsets ? "segmented/" : "radix/") + type);
  if (found == instances().end()) return;
  add_row(
      table + '/' + type + '/' + label,
      [sides = found->second, type, input](arena& memory) { return prepare_sort(memory, sides, type, input); },
      headline);
}

}  // namespace bench
