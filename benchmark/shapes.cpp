// Rows for padded rows, an axis, and `argsort` without `keys_out`, all on float keys with 32-bit values.
//
// The peer has none of these. It is timed on the same groups, laid out for it beforehand as dense rows.
#include <wavesort/device/sort.hpp>

#include "harness/sorts.hpp"

namespace bench::shapes {
namespace {

using pair_call = typed_call<f32, u32>;

/// A contender from `sort(options)`.
template <class Sort>
contender one_call(const char* name, Sort sort) {
  return {name, [=](void* scratch, std::size_t& bytes) {
            return static_cast<int>(scratch == nullptr ? sort(wavesort::options{.scratch_needed = &bytes})
                                                       : sort(wavesort::options{.scratch = {scratch, bytes}}));
          }};
}

template <class Shape>
contender sort_pairs(const char* name, const sort_call& call, Shape shape) {
  return one_call(name, [shape, data = pair_call(call)](const wavesort::options& how) {
    return wavesort::sort_pairs(data.keys_in, data.keys_out, data.values_in, data.values_out, shape, how);
  });
}

/// Keys and values, each in a buffer of its own.
struct pairs {
  buffer keys;
  buffer values;
};

pairs take_pairs(arena& memory, std::size_t n) { return {memory.take(n * sizeof(f32)), memory.take(n * sizeof(u32))}; }

pairs random_pairs(arena& memory, std::size_t n) {
  return {generate(memory, n, sizeof(f32), distribution::normal),
          generate(memory, n, sizeof(u32), distribution::positions)};
}

void copy_to_rows(const pairs& from, const pairs& to, const line_layout& lines) {
  copy_lines_to_rows(from.keys, to.keys, lines);
  copy_lines_to_rows(from.values, to.values, lines);
}

sort_call call_on(const pairs& in, const pairs& out) {
  return {in.keys.data(), out.keys.data(), in.values.data(), out.values.data()};
}

sort_call call_on_rows(arena& memory, const pairs& in, const pairs& out, std::size_t count, std::size_t length) {
  sort_call call = call_on(in, out);
  call.n = static_cast<int>(count * length);
  call.end_bit = 32;
  call.segments = static_cast<int>(count);
  call.offsets = reinterpret_cast<const int*>(equal_offsets(memory, count, length).data());
  return call;
}

std::vector<contender> peers_for(const sort_call& call) { return peer_of("segmented/f32_u32")(call); }

comparison padded_rows(arena& memory, std::size_t count, std::size_t length, std::size_t stride) {
  const pairs padded = random_pairs(memory, count * stride);
  const pairs dense = take_pairs(memory, count * length);
  const pairs out = take_pairs(memory, count * length);
  copy_to_rows(padded, dense, {count, length, 1, stride});
  const sort_call by_rows = call_on_rows(memory, dense, out, count, length);
  return {.items = count * length,
          .outputs = {out.keys, out.values},
          .ours = {sort_pairs("wavesort", call_on(padded, out), wavesort::rows{count, length, stride, length}),
                   sort_pairs("dense", by_rows, wavesort::rows{count, length})},
          .peers = peers_for(by_rows)};
}

comparison along_axis(arena& memory, std::size_t outer, std::size_t length, std::size_t inner) {
  const std::size_t n = outer * length * inner;
  const pairs in = random_pairs(memory, n);
  const pairs out = take_pairs(memory, n);
  const pairs rows_in = take_pairs(memory, n);
  const pairs rows_out = take_pairs(memory, n);
  copy_to_rows(in, rows_in, {outer, length, inner, length * inner});
  const sort_call by_rows = call_on_rows(memory, rows_in, rows_out, outer * inner, length);
  comparison row{.items = n,
                 .outputs = {out.keys, out.values},
                 .ours = {sort_pairs("wavesort", call_on(in, out), wavesort::axis{outer, length, inner}),
                          sort_pairs("rows", by_rows, wavesort::rows{outer * inner, length})},
                 .peers = peers_for(by_rows)};
  const auto turn_back = [=] {
    copy_to_rows(rows_out, out, {outer, inner, length, length * inner});
    for (const buffer spent : {rows_out.keys, rows_out.values}) fill(spent, 0);
  };
  row.ours.back().deliver = turn_back;
  for (contender& peer : row.peers) peer.deliver = turn_back;
  return row;
}

comparison indices_alone(arena& memory, std::size_t count, std::size_t length) {
  const pairs in{generate(memory, count * length, sizeof(f32), distribution::normal),
                 positions_in_rows(memory, count, length)};
  const pairs out = take_pairs(memory, count * length);
  const sort_call call = call_on_rows(memory, in, out, count, length);
  const pair_call data(call);
  const wavesort::rows shape{count, length};
  const auto alone = [=](const wavesort::options& how) {
    return wavesort::argsort(data.keys_in, data.values_out, shape, how);
  };
  const auto with_keys = [=](const wavesort::options& how) {
    return wavesort::argsort(data.keys_in, data.keys_out, data.values_out, shape, how);
  };
  return {.items = count * length,
          .outputs = {out.values},
          .ours = {one_call("wavesort", alone), one_call("keys_out", with_keys)},
          .peers = peers_for(call)};
}

const row_group shape_rows("shapes", [] {
  if (peer_of("segmented/f32_u32") == nullptr) return;
  constexpr std::size_t n = std::size_t{1} << 26;
  for (const std::size_t length : {30U, 1000U, 5000U, 50'257U}) {
    const std::size_t count = n / length;
    const std::size_t stride = (length / 64 + 1) * 64;
    const std::string label = "/f32_u32/" + size_name(length);
    add_row("padded_rows" + label, [=](arena& memory) { return padded_rows(memory, count, length, stride); });
    add_row("argsort_rows" + label, [=](arena& memory) { return indices_alone(memory, count, length); });
    for (const std::size_t inner : {2U, 3U, 64U, 1000U}) {
      add_row("axis" + label + 'x' + std::to_string(inner),
              [=](arena& memory) { return along_axis(memory, count / inner, length, inner); });
    }
  }
});

}  // namespace
}  // namespace bench::shapes
