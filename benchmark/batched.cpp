// Rows for `batched_sort_keys`. The peers have no such function, so it is timed beside our sort of the same rows.
#include <wavesort/device/batched_sort.hpp>
#include <wavesort/device/sort.hpp>

#include "harness/one_call.hpp"
#include "harness/sorts.hpp"

namespace bench::batched {
namespace {

comparison sort_buffers(arena& memory, std::size_t count, std::size_t length) {
  const buffer in = generate(memory, count * length, sizeof(u32), distribution::uniform);
  const buffer out = memory.take(in.size());
  auto* const keys = reinterpret_cast<u32*>(out.data());
  std::vector<u32*> starts(count);
  for (std::size_t i = 0; i < count; ++i) starts[i] = keys + i * length;
  u32* const* const pointers = on_device(memory, starts);
  const std::size_t* const lengths = on_device(memory, std::vector(count, length));

  contender ours{"wavesort", [=](void* scratch, std::size_t& bytes) {
                   bytes = 1;
                   return static_cast<int>(scratch == nullptr ? hipSuccess
                                                              : wavesort::batched_sort_keys(pointers, lengths, count));
                 }};
  contender as_rows = one_call<wavesort::options>("our sort of rows", [=](const wavesort::options& how) {
    return wavesort::sort_keys(keys, keys, wavesort::rows{count, length}, how);
  });
  ours.reload = as_rows.reload = [=] { copy(in, out); };
  return {count * length, {out}, {ours}, {as_rows}};
}

const row_group rows("batched", [] {
  for (const auto& sizes : {std::pair{10'000U, 1000U}, {1000U, 100'000U}, {1U, 100'000U}, {1U, 1'000'000U}}) {
    add_row("batched/u32/" + std::to_string(sizes.first) + 'x' + size_name(sizes.second),
            [=](arena& memory) { return sort_buffers(memory, sizes.first, sizes.second); });
  }
});

}  // namespace
}  // namespace bench::batched
