// Rows for `argsort`, `rows`, `device_count` and the multi-level sort, all on float keys with
// 32-bit values.
//
// The peer has none of these, and is spared the work that its users do instead: it is handed its scratch, its indices
// and its offsets ready made, and is told the count by the host.
#include <wavesort/device/sort.hpp>

#include "harness/sorts.hpp"

namespace bench::one_calls {
namespace {

template <unsigned DigitBits>
struct multi_level : wavesort::default_config {
  static constexpr auto algorithm = wavesort::radix_algorithm::lsd_multi_level;
  static constexpr unsigned digit_bits = DigitBits;
};

using pair_call = typed_call<f32, u32>;

/// `sort(options)` with `needed` bytes of scratch.
template <class Sort>
contender with_scratch(const char* name, std::size_t needed, Sort sort) {
  return {name, [=](void* scratch, std::size_t& bytes) {
            bytes = needed;
            if (scratch == nullptr) return 0;
            return static_cast<int>(sort(wavesort::options{.scratch = {static_cast<std::byte*>(scratch), needed}}));
          }};
}

template <class Shape>
contender argsort(const sort_call& call, Shape shape) {
  return with_scratch("wavesort", wavesort::scratch_bytes<f32, u32>(shape), [=, data = pair_call(call)](auto how) {
    return wavesort::argsort(data.keys_in, data.keys_out, data.values_out, shape, how);
  });
}

template <class Config = wavesort::default_config, class Shape>
contender sort_pairs(const char* name, const sort_call& call, Shape shape) {
  return with_scratch(name, wavesort::scratch_bytes<f32, u32, Config>(shape), [=, data = pair_call(call)](auto how) {
    return wavesort::sort_pairs<Config>(data.keys_in, data.keys_out, data.values_in, data.values_out, shape, how);
  });
}

using our_side = std::function<std::vector<contender>(arena&, const sort_call&)>;

struct extent {
  std::size_t n;
  std::size_t capacity = n;
  std::size_t row_length = 0;  ///< 0 for one array
};

void add(const std::string& table, const std::string& label, extent size, const our_side& ours) {
  const contender_maker peer = peer_of(size.row_length == 0 ? "radix/f32_u32" : "segmented/f32_u32");
  if (peer == nullptr) return;
  add_row(table + "/f32_u32/" + label, [=](arena& memory) {
    const buffer keys_out = memory.take(size.capacity * sizeof(f32)).first(size.n * sizeof(f32));
    const buffer values_out = memory.take(size.capacity * sizeof(u32)).first(size.n * sizeof(u32));
    sort_call call{.keys_in = generate(memory, size.capacity, sizeof(f32), distribution::normal).data(),
                   .keys_out = keys_out.data(),
                   .values_in = generate(memory, size.capacity, sizeof(u32), distribution::positions).data(),
                   .values_out = values_out.data(),
                   .n = static_cast<int>(size.n),
                   .end_bit = 32};
    if (size.row_length != 0) {
      const std::size_t count = size.n / size.row_length;
      call.segments = static_cast<int>(count);
      call.offsets = reinterpret_cast<const int*>(equal_offsets(memory, count, size.row_length).data());
    }
    return comparison{
        .items = size.n, .outputs = {keys_out, values_out}, .ours = ours(memory, call), .peers = peer(call)};
  });
}

void add_array_rows(std::size_t n) {
  add("argsort", size_name(n), {n}, [](arena& /*memory*/, const sort_call& call) {
    return std::vector{argsort(call, call.n), sort_pairs("sort_pairs", call, call.n)};
  });
  add("multi_level", size_name(n), {n}, [](arena& /*memory*/, const sort_call& call) {
    return std::vector{sort_pairs<multi_level<8>>("wavesort", call, call.n),
                       sort_pairs<multi_level<4>>("4_bits", call, call.n),
                       sort_pairs<multi_level<1>>("1_bit", call, call.n)};
  });
  constexpr std::size_t capacity = std::size_t{1} << 26;
  add("device_count", size_name(n), {n, capacity}, [](arena& memory, const sort_call& call) {
    const buffer count = memory.take(sizeof(call.n));
    upload(std::as_bytes(std::span(&call.n, 1)), count);
    const wavesort::device_count shape{reinterpret_cast<const int*>(count.data()), capacity};
    return std::vector{sort_pairs("wavesort", call, shape), sort_pairs("host_count", call, call.n)};
  });
}

void add_rows_row(const std::string& label, std::size_t count, std::size_t length) {
  add("rows", label, {.n = count * length, .row_length = length}, [=](arena& /*memory*/, const sort_call& call) {
    return std::vector{sort_pairs("wavesort", call, wavesort::rows{count, length})};
  });
}

const row_group one_call_rows("one_call", [] {
  for (const unsigned exponent : {12U, 16U, 20U, 24U, 26U}) add_array_rows(std::size_t{1} << exponent);
  for (const std::size_t length : {8U, 32U, 100U, 512U, 2048U, 8192U, 131'072U}) {
    add_rows_row(size_name(length), (std::size_t{1} << 26) / length, length);
  }
  add_rows_row("eight_of_128256", 8, 128'256);
});

}  // namespace
}  // namespace bench::one_calls
