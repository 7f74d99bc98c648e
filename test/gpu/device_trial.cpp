#include "gpu/device_trial.hpp"

#include <algorithm>

#include "gpu/peer.hpp"

namespace wavesort::test {
namespace {

/// A case as the kernels see it.
struct recipe {
  device_case input;
  key_type type;
  u64 seed;

  recipe(const sorter& sort, const device_case& chosen)
      : input(chosen), type(sort.key), seed(random_source(chosen.salt)()) {
    input.order.end_bit = std::min(input.order.end_bit, type.bits);
    if (input.segment_length == 0) input.segment_length = input.n + 1;
  }

  static __device__ u64 low_ones(unsigned count) { return count == 0 ? 0 : ~u64{0} >> (64 - count); }

  [[nodiscard]] __device__ u64 key_at(u64 position) const {
    const u64 noise = scramble(seed + position);
    u64 key = noise;
    if (input.pattern == key_pattern::heavy && noise >> 62 != 0) key = seed;
    if (input.pattern == key_pattern::few_values) key = scramble(seed + noise % 37);
    if (input.pattern == key_pattern::small_values) key = noise % 5000;
    if (input.pattern == key_pattern::any_magnitude) key = noise >> scramble(noise) % 64;
    if (input.n > u64{1} << 32) key = (key & ~u64{1}) | position >> 32;
    return key & low_ones(type.bits);
  }

  /// Ascends through a sorted segment.
  [[nodiscard]] __device__ u64 rank_of(u64 key) const {
    const u64 sign = u64{1} << (type.bits - 1);
    u64 code = key;
    if (type.kind == key_kind::signed_integer) code = key + sign;
    if (type.kind == key_kind::floating) code = key > sign ? sign - 1 - (key - sign) : sign + key % sign;
    return (input.order.descending ? ~code : code) & (low_ones(input.order.end_bit) - low_ones(input.order.begin_bit));
  }

  [[nodiscard]] __host__ __device__ u64 segments() const { return input.n / input.segment_length + 1; }

  [[nodiscard]] __device__ u64 start_of(u64 segment) const {
    const u64 delay = input.ragged && segment != 0 ? scramble(~seed + segment) % input.segment_length : 0;
    const u64 start = segment * input.segment_length + delay;
    return start < input.n ? start : input.n;
  }

  [[nodiscard]] __device__ u64 segment_of(u64 position) const {
    const u64 guess = position / input.segment_length;
    return position < start_of(guess) ? guess - 1 : guess;
  }

  [[nodiscard]] __device__ u64 read(const void* keys, u64 i) const {
    return type.bytes == 4 ? static_cast<const u32*>(keys)[i] : static_cast<const u64*>(keys)[i];
  }
};

/// All zero if nothing is wrong.
struct verdict {
  unsigned long long faults;
  unsigned long long last_fault;
  unsigned long long checksum;
};

/// What one thread has found, so that a sort that is wrong throughout does not cost an atomic an item.
struct findings {
  verdict found{};

  __device__ void expect(bool good, u64 i) {
    if (good) return;
    ++found.faults;
    found.last_fault = i;
  }

  __device__ void add_to(verdict* all) const {
    if (found.checksum != 0) atomicAdd(&all->checksum, found.checksum);
    if (found.faults == 0) return;
    atomicAdd(&all->faults, found.faults);
    atomicMax(&all->last_fault, found.last_fault);
  }
};

constexpr unsigned checker_threads = 256;

unsigned checker_blocks(u64 n) { return static_cast<unsigned>(std::min<u64>(n / (4 * checker_threads) + 1, 2048)); }
__device__ u64 first_index() { return u64{blockIdx.x} * checker_threads + threadIdx.x; }
__device__ u64 index_step() { return u64{gridDim.x} * checker_threads; }

__global__ void write_input(recipe made, void* keys, u32* values, i64* offsets) {
  for (u64 i = first_index(); i < made.input.n; i += index_step()) {
    if (made.type.bytes == 4) static_cast<u32*>(keys)[i] = static_cast<u32>(made.key_at(i));
    if (made.type.bytes == 8) static_cast<u64*>(keys)[i] = made.key_at(i);
    if (values != nullptr) values[i] = static_cast<u32>(i);
  }
  for (u64 i = first_index(); i <= made.segments(); i += index_step()) offsets[i] = static_cast<i64>(made.start_of(i));
}

/// If every pair is the input's at the position that it names, within its segment, and (rank, position) ascends
/// strictly, then the segment is a stable sort of its input. Keys alone are checked by their order and a checksum.
__global__ void check_result(recipe made, const void* keys, const u32* values, verdict* all) {
  const auto source_of = [&](u64 i) {
    return values[i] | (made.input.n > u64{1} << 32 ? made.read(keys, i) % 2 << 32 : 0);
  };
  findings mine;
  for (u64 i = first_index(); i < made.input.n; i += index_step()) {
    const u64 key = made.read(keys, i);
    const u64 segment = made.segment_of(i);
    const u64 start = made.start_of(segment);
    if (values == nullptr) {
      mine.found.checksum += scramble(key + scramble(segment)) - scramble(made.key_at(i) + scramble(segment));
    } else {
      const u64 source = source_of(i);
      mine.expect(source >= start && source < made.start_of(segment + 1) && key == made.key_at(source), i);
    }
    if (i == start) continue;
    const u64 rank = made.rank_of(key);
    const u64 before = made.rank_of(made.read(keys, i - 1));
    mine.expect(before < rank || (before == rank && (values == nullptr || source_of(i - 1) < source_of(i))), i);
  }
  mine.add_to(all);
}

__global__ void write_ranks(recipe made, u64* ranks, u32* positions) {
  for (u64 i = first_index(); i < made.input.n; i += index_step()) {
    ranks[i] = made.rank_of(made.key_at(i));
    positions[i] = static_cast<u32>(i);
  }
}

__global__ void write_segment_numbers(recipe made, u64* numbers, const u32* positions) {
  for (u64 i = first_index(); i < made.input.n; i += index_step()) numbers[i] = made.segment_of(positions[i]);
}

__global__ void compare_with_positions(recipe made, const void* keys, const u32* values, const u32* positions,
                                       verdict* all) {
  findings mine;
  for (u64 i = first_index(); i < made.input.n; i += index_step()) {
    mine.expect(made.read(keys, i) == made.key_at(positions[i]) && (values == nullptr || values[i] == positions[i]), i);
  }
  mine.add_to(all);
}

/// With no memory yet.
sort_call call_for(const sorter& sort, const device_case& input) {
  sort_call call;
  call.double_buffered = input.double_buffered;
  call.n = static_cast<i64>(input.n);
  call.segments = static_cast<i64>(recipe(sort, input).segments());
  call.order = input.order;
  if (input.as_rows) {
    call.form = call_form::rows;
    --call.segments;  // the last is empty
  }
  require(sort.run(call));
  return call;
}

std::size_t offset_bytes(const sort_call& call) { return static_cast<std::size_t>(call.segments + 2) * sizeof(i64); }

}  // namespace

device_case random_device_case(const sorter& sort, u64 most, random_source& random) {
  device_case input{.n = random.length_up_to(most), .pattern = random.pick(all_key_patterns)};
  if (random.one_in(2)) input.n = std::max(input.n, random.length_up_to(most));
  input.order.descending = random.one_in(2);
  if (random.one_in(3)) {
    input.order.end_bit = static_cast<unsigned>(random.below(sort.key.bits + 1));
    input.order.begin_bit = static_cast<unsigned>(random.below(input.order.end_bit + 1));
  }
  if (sort.is_segmented()) input.segment_length = random.length_up_to(input.n);
  input.ragged = random.one_in(2);
  input.double_buffered = random.one_in(2);
  input.salt = random();
  return input;
}

device_trial::device_trial(const sorter_list& sorts, const device_case& largest)
    : capacity_(largest.n), offsets_(offset_bytes(call_for(sorts.front(), largest))), verdict_(sizeof(verdict)) {
  std::size_t key_bytes = 0;
  std::size_t value_bytes = 0;
  std::size_t scratch_bytes = 0;
  for (const sorter& sort : sorts) {
    key_bytes = std::max<std::size_t>(key_bytes, sort.key.bytes);
    value_bytes = std::max(value_bytes, sort.value_bytes);
    scratch_bytes = std::max(scratch_bytes, call_for(sort, largest).scratch_bytes);
  }
  for (device_buffer& each : keys_) each = device_buffer(capacity_ * key_bytes);
  for (device_buffer& each : values_) each = device_buffer(capacity_ * value_bytes);
  scratch_ = device_buffer(scratch_bytes);
  verdict_.fill(std::byte{0});
}

u64 device_trial::bytes_needed(const sorter& sort, const device_case& input) {
  const sort_call call = call_for(sort, input);
  return 2 * input.n * (sort.key.bytes + sort.value_bytes) + call.scratch_bytes + offset_bytes(call);
}

testing::AssertionResult device_trial::sorts(const sorter& sort, const device_case& input) {
  sort_ = &sort;
  case_ = input;
  const recipe made(sort, input);
  auto* const offsets = reinterpret_cast<i64*>(offsets_.data());
  sort_call call = call_for(sort, input);
  call.scratch = scratch_.data();
  call.scratch_bytes = scratch_.bytes();
  call.keys = {keys_[0].data(), keys_[1].data()};
  if (sort.value_bytes != 0) call.values = {values_[0].data(), values_[1].data()};
  call.begins = offsets;
  call.ends = offsets + 1;
  call.stream = stream_.get();

  hipLaunchKernelGGL(write_input, checker_blocks(input.n), checker_threads, 0, stream_.get(), made, call.keys.first,
                     static_cast<u32*>(call.values.first), offsets);
  require(sort.run(call));
  sorted_keys_ = input.double_buffered ? call.keys.first : call.keys.second;
  sorted_values_ = static_cast<const u32*>(input.double_buffered ? call.values.first : call.values.second);
  hipLaunchKernelGGL(check_result, checker_blocks(input.n), checker_threads, 0, stream_.get(), made, sorted_keys_,
                     sorted_values_, reinterpret_cast<verdict*>(verdict_.data()));
  return read_verdict("are out of place");
}

// A stable sort by rank and then by segment is a segmented sort, so one sort of the peer's serves every case.
testing::AssertionResult device_trial::matches_peer() {
  if (case_.n == 0) return testing::AssertionSuccess();
  const u64 slots = (capacity_ / 64 + 1) * 64;
  const std::size_t array_bytes = 2 * slots * (sizeof(u64) + sizeof(u32));
  if (peer_memory_.bytes() == 0) {
    std::size_t needed = 0;
    require(peer_sort(nullptr, needed, nullptr, nullptr, nullptr, nullptr, static_cast<u32>(capacity_), nullptr));
    // The peers do not promise that fewer items need no more.
    peer_memory_ = device_buffer(array_bytes + 2 * needed);
  }
  auto* const ranks = reinterpret_cast<u64*>(peer_memory_.data());
  auto* positions = reinterpret_cast<u32*>(ranks + 2 * slots);
  u32* other_positions = positions + slots;
  const auto sort_positions = [&] {
    std::size_t bytes = peer_memory_.bytes() - array_bytes;
    require(peer_sort(peer_memory_.data() + array_bytes, bytes, ranks, ranks + slots, positions, other_positions,
                      static_cast<u32>(case_.n), stream_.get()));
    std::swap(positions, other_positions);
  };

  const recipe made(*sort_, case_);
  const unsigned blocks = checker_blocks(case_.n);
  hipLaunchKernelGGL(write_ranks, blocks, checker_threads, 0, stream_.get(), made, ranks, positions);
  sort_positions();
  if (made.segments() > 1) {
    hipLaunchKernelGGL(write_segment_numbers, blocks, checker_threads, 0, stream_.get(), made, ranks, positions);
    sort_positions();
  }
  hipLaunchKernelGGL(compare_with_positions, blocks, checker_threads, 0, stream_.get(), made, sorted_keys_,
                     sorted_values_, positions, reinterpret_cast<verdict*>(verdict_.data()));
  return read_verdict("differ from the peer's");
}

bool device_trial::guards_intact() const {
  return keys_[0].guards_intact() && keys_[1].guards_intact() && values_[0].guards_intact() &&
         values_[1].guards_intact() && scratch_.guards_intact();
}

testing::AssertionResult device_trial::read_verdict(const char* fault) const {
  require(hipGetLastError());
  verdict found{};
  require(hipMemcpyAsync(&found, verdict_.data(), sizeof(found), hipMemcpyDeviceToHost, stream_.get()));
  stream_.wait();
  if (found.faults == 0 && found.checksum == 0) return testing::AssertionSuccess();
  verdict_.fill(std::byte{0});
  return testing::AssertionFailure() << *sort_ << " on " << case_.n << " keys of pattern "
                                     << static_cast<int>(case_.pattern) << ", segment length " << case_.segment_length
                                     << ", bits [" << case_.order.begin_bit << ", " << case_.order.end_bit << "), "
                                     << (case_.order.descending ? "descending, " : "")
                                     << (case_.double_buffered ? "double buffers, " : "")
                                     << "WAVESORT_SEED=" << test_seed() << ": " << found.faults << " items " << fault
                                     << ", the last being " << found.last_fault << "; the checksum is off by "
                                     << found.checksum;
}

}  // namespace wavesort::test
