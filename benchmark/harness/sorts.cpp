#include "harness/sorts.hpp"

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

// A type is named as in "u64_u32": a letter and a count of bits for the key, and again for the value if there is one.
std::size_t key_width(const std::string& type) { return std::stoul(type.substr(1)) / 8; }

std::size_t value_width(const std::string& type) {
  const std::size_t separator = type.find('_');
  return separator == std::string::npos ? 0 : key_width(type.substr(separator + 1));
}

comparison prepare_sort(arena& memory, both_sides sides, const std::string& type, const sort_input& input) {
  const std::size_t width = key_width(type);
  std::vector<buffer> outputs{memory.take(input.n * width)};
  sort_call call{.keys_in = generate(memory, input.n, width, input.keys).data(),
                 .keys_out = outputs.back().data(),
                 .n = static_cast<int>(input.n),
                 .end_bit = input.end_bit != 0 ? input.end_bit : static_cast<unsigned>(8 * width)};
  if (const std::size_t bytes = value_width(type); bytes != 0) {
    call.values_in = generate(memory, input.n, bytes, distribution::positions).data();
    call.values_out = outputs.emplace_back(memory.take(input.n * bytes)).data();
  }
  if (input.offsets) {
    const buffer offsets = input.offsets(memory);
    call.segments = static_cast<int>(offsets.size() / sizeof(int)) - 1;
    call.offsets = reinterpret_cast<const int*>(offsets.data());
  }
  return {.items = input.n, .outputs = outputs, .ours = sides.ours(call), .peers = sides.peer(call)};
}

}  // namespace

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
