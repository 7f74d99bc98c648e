// Rows for what a first program does: it sorts in place, gives no scratch, and waits. It may also have bad input.
#include <wavesort/device/gather.hpp>
#include <wavesort/device/sort.hpp>

#include "harness/one_call.hpp"
#include "harness/sorts.hpp"

#if defined(__CUDACC__)
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#else
#include <cstring>  // rocPRIM 4.2 uses it without including it
#include <rocprim/rocprim.hpp>
#endif

namespace bench::first_program {
namespace {

#if defined(__CUDACC__)
constexpr const char* peer_name = "thrust::stable_sort_by_key";

hipError_t peer_sort(f32* keys, u32* values, std::size_t n) {
  thrust::stable_sort_by_key(thrust::device, keys, keys + n, values);
  return hipSuccess;
}
#else
constexpr const char* peer_name = "rocprim::radix_sort_pairs, allocating";

/// rocThrust is seldom installed. Like it, this allocates for each call.
hipError_t peer_sort(f32* keys, u32* values, std::size_t n) {
  wavesort::scratch_buffer scratch;
  std::size_t bytes = 0;
  hipError_t error = rocprim::radix_sort_pairs(nullptr, bytes, keys, keys, values, values, n);
  if (error == hipSuccess) error = scratch.reserve(bytes);
  return error != hipSuccess ? error : rocprim::radix_sort_pairs(scratch.data(), bytes, keys, keys, values, values, n);
}
#endif

hipError_t then_wait(hipError_t error) { return error != hipSuccess ? error : wavesort::synchronize(); }

comparison sort_and_wait(arena& memory, std::size_t n) {
  const buffer inputs[]{generate(memory, n, sizeof(f32), distribution::normal),
                        generate(memory, n, sizeof(u32), distribution::positions)};
  const std::vector outputs{memory.take(n * sizeof(f32)), memory.take(n * sizeof(u32))};
  auto* const keys = reinterpret_cast<f32*>(outputs[0].data());
  auto* const values = reinterpret_cast<u32*>(outputs[1].data());
  const auto in_place = [&](const char* name, std::size_t needed, auto sort) {
    const auto run = [=](void* scratch, std::size_t& bytes) {
      bytes = needed;
      return static_cast<int>(scratch == nullptr ? hipSuccess : then_wait(sort({.scratch = {scratch, bytes}})));
    };
    return contender{name, run, nullptr, [=] {
                       for (std::size_t i = 0; i < outputs.size(); ++i) copy(inputs[i], outputs[i]);
                       check(hipDeviceSynchronize(), "reload the input");
                     }};
  };
  const auto ours = [=](const wavesort::options& how) {
    return wavesort::sort_pairs(keys, keys, values, values, n, how);
  };
  return {
      .items = n,
      .outputs = outputs,
      .ours = {in_place("wavesort", 1, [=](const wavesort::options& /*how*/) { return ours({}); }),
               in_place("with_scratch", wavesort::scratch_bytes<f32, u32>(n), ours)},
      .peers = {in_place(peer_name, 1, [=](const wavesort::options& /*how*/) { return peer_sort(keys, values, n); })}};
}

/// The peer here is our own gather with valid indices, at its fastest: they are in order.
comparison refuse_gather(arena& memory, std::size_t n) {
  const auto* const valid =
      reinterpret_cast<const u32*>(generate(memory, n, sizeof(u32), distribution::positions).data());
  const buffer bad = memory.take(n * sizeof(u32));
  const buffer out = memory.take(n * sizeof(u32));
  fill(bad, 0xff);
  const auto gather = [=](const void* indices, const wavesort::call_options& how) {
    return wavesort::gather(valid, static_cast<const u32*>(indices), reinterpret_cast<u32*>(out.data()), n, how);
  };
  contender refusal = one_call("wavesort", [=](const wavesort::call_options& how) {
    if (how.scratch_needed != nullptr) return gather(bad.data(), how);
    return then_wait(gather(bad.data(), how)) == hipErrorInvalidValue ? hipSuccess : hipErrorUnknown;
  });
  refusal.deliver = [=] { check(gather(valid, {}), "gather"); };
  return {.items = n, .outputs = {out}, .ours = {refusal}, .peers = {one_call("valid indices", [=](const auto& how) {
                                                             return then_wait(gather(valid, how));
                                                           })}};
}

const row_group first_program_rows("first_program", [] {
  for (unsigned exponent = 10; exponent <= 28; exponent += 2) {
    const std::size_t n = std::size_t{1} << exponent;
    add_row("no_scratch/f32_u32/" + size_name(n), [=](arena& memory) { return sort_and_wait(memory, n); });
  }
  for (const std::size_t n : {std::size_t{1} << 20, std::size_t{1} << 26})
    add_row("all_bad/gather/" + size_name(n), [=](arena& memory) { return refuse_gather(memory, n); });
});

}  // namespace
}  // namespace bench::first_program
