#include "support/sort_trial.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <ostream>

namespace wavesort::test {
namespace {

bool shares_array(const sorter& sort, storage_plan storage, storage_plan this_alone) {
  return storage == storage_plan::in_place || storage == this_alone ||
         (storage == storage_plan::double_buffers && !sort.takes_pointers);
}

/// All the begins, then all the ends.
byte_vector pack_offsets(const segment_list& segments, integer_type type) {
  byte_vector packed(2 * segments.size() * type.bytes);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    std::memcpy(&packed[i * type.bytes], &segments[i].begin, type.bytes);
    std::memcpy(&packed[(segments.size() + i) * type.bytes], &segments[i].end, type.bytes);
  }
  return packed;
}

/// The first item in which two arrays differ, other than in the segments `ignored`.
std::optional<std::size_t> first_difference(byte_vector actual, const byte_vector& expected, std::size_t item_bytes,
                                            const segment_list& ignored = {}) {
  const auto stride = static_cast<i64>(item_bytes);
  for (const segment& each : ignored) {
    std::copy(expected.begin() + each.begin * stride, expected.begin() + each.end * stride,
              actual.begin() + each.begin * stride);
  }
  const auto differing = std::mismatch(actual.begin(), actual.end(), expected.begin()).first;
  if (differing == actual.end()) return std::nullopt;
  return static_cast<std::size_t>(differing - actual.begin()) / item_bytes;
}

segment_list random_segments(std::size_t n, random_source& random) {
  segment_list segments;
  const u64 longest = random.one_in(2) ? n : random.length_up_to(n) + 1;
  const bool gaps = random.one_in(2);
  for (u64 at = 0; at < n;) {
    const u64 end = std::min<u64>(at + random.length_up_to(longest), n);
    if (!gaps || !random.one_in(4)) segments.push_back({static_cast<i64>(at), static_cast<i64>(end)});
    at = end;
  }
  if (random.one_in(2)) random.shuffle(segments);
  return segments;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const sorter& sort) { return out << sort.name; }

segment_list segments_of_lengths(const std::vector<std::size_t>& lengths, std::size_t gap) {
  segment_list segments;
  std::size_t at = gap;
  for (const std::size_t length : lengths) {
    segments.push_back({static_cast<i64>(at), static_cast<i64>(at + length)});
    at += length + gap;
  }
  return segments;
}

sort_case case_of_lengths(const std::vector<std::size_t>& lengths, std::size_t gap) {
  return {.n = std::accumulate(lengths.begin(), lengths.end(), gap * (lengths.size() + 1)),
          .segments = segments_of_lengths(lengths, gap)};
}

sort_case with_random_options(sort_case base, const sorter& sort, random_source& random) {
  base.keys = random.pick(all_distributions);
  base.order.descending = random.one_in(2);
  if (random.one_in(3)) {
    const auto one = static_cast<unsigned>(random.below(sort.key.bits + 1));
    const auto other = random.one_in(2) ? sort.key.bits : static_cast<unsigned>(random.below(sort.key.bits + 1));
    base.order.begin_bit = std::min(one, other);
    base.order.end_bit = std::max(one, other);
  }
  base.storage = random.pick(all_storage_plans);
  base.misaligned = random.one_in(2);
  base.how = random.one_in(3) ? submission::captured : submission::direct;
  base.salt = random();
  return base;
}

sort_case random_case(const sorter& sort, std::size_t most, random_source& random) {
  sort_case base{.n = random.one_in(2) ? random.below(most + 1) : random.length_up_to(most)};
  if (sort.is_segmented()) base.segments = random_segments(base.n, random);
  return with_random_options(base, sort, random);
}

sort_trial::column::column(const char* column_name, std::size_t bytes, std::size_t n, std::size_t skew, bool one_array)
    : name(column_name),
      item_bytes(bytes),
      in_place(one_array),
      first(n * bytes, skew),
      second(one_array ? 0 : n * bytes, 3 * skew) {}

sort_trial::sort_trial(const sorter& sort, const sort_case& input)
    : sort_(sort),
      keys_("keys", sort.key.bytes, input.n, input.misaligned ? sort.key.alignment : 0,
            shares_array(sort, input.storage, storage_plan::keys_in_place)),
      values_("values", sort.value_bytes, input.n, input.misaligned ? sort.value_alignment : 0,
              shares_array(sort, input.storage, storage_plan::values_in_place)) {
  const std::size_t segments = input.segments ? input.segments->size() : 1;
  offsets_ = device_buffer(2 * segments * input.offsets.bytes, input.misaligned ? input.offsets.bytes : 0);
  call_.double_buffered = input.storage == storage_plan::double_buffers && sort.takes_pointers;
  call_.n = static_cast<i64>(input.n);
  call_.segments = static_cast<i64>(segments);
  call_.offsets = input.offsets;
  call_.order = input.order;
  call_.form = input.form;
  require(sort.run(call_));

  scratch_ = device_buffer(call_.scratch_bytes, input.misaligned ? 1 : 0);
  if (!memory_is_bare()) scratch_.fill(static_cast<std::byte>(~input.salt));
  call_.scratch = scratch_.data();
  call_.keys = keys_.pointers();
  call_.values = values_.pointers();
  call_.begins = offsets_.data();
  call_.ends = offsets_.data() + offsets_.bytes() / 2;
  returned_ = call_;
  load(input);
}

void sort_trial::load(const sort_case& input) {
  case_ = input;
  random_source random(input.salt ^ scramble(input.n));
  key_bits_ = input.given_keys ? *input.given_keys : make_keys(sort_.key, input.keys, input.n, random);
  keys_.original = pack_keys(sort_.key, key_bits_);
  values_.original = make_values(sort_.value_bytes, input.n);
  for (const column* each : {&keys_, &values_}) {
    each->first.write(each->original.data());
    each->second.fill();
  }
  packed_offsets_ = pack_offsets(input.segments.value_or(segment_list{{0, call_.n}}), input.offsets);
  offsets_.write(packed_offsets_.data());
}

hipError_t sort_trial::enqueue(const sort_call& call) {
  returned_ = call;
  const hipError_t error = sort_.run(returned_);
  swapped_ = returned_.keys != call.keys || returned_.values != call.values;
  return error;
}

hipError_t sort_trial::enqueue(hipStream_t stream) {
  sort_call call = call_;
  call.stream = stream;
  return enqueue(call);
}

testing::AssertionResult sort_trial::run() {
  try {
    submit(case_.how, [&](hipStream_t stream) { return enqueue(stream); });
  } catch (const std::runtime_error& error) {
    return failure() << error.what();
  }
  return is_sorted();
}

std::string sort_trial::debug_report() {
  sort_call call = call_;
  call.debug_synchronous = true;
  testing::internal::CaptureStdout();
  const hipError_t error = enqueue(call);
  std::string report = testing::internal::GetCapturedStdout();
  require(error);
  return report;
}

testing::AssertionResult sort_trial::failure() const {
  constexpr std::array<const char*, all_storage_plans.size()> storage_names{"apart", "in place", "keys in place",
                                                                            "values in place", "double buffers"};
  return testing::AssertionFailure() << sort_.name << " on " << case_.n << ' '
                                     << (case_.given_keys ? "given" : name_of(case_.keys)) << " keys in "
                                     << call_.segments << " segment(s), bits [" << case_.order.begin_bit << ", "
                                     << std::min(case_.order.end_bit, sort_.key.bits) << "), "
                                     << (case_.order.descending ? "descending, " : "")
                                     << storage_names.at(static_cast<std::size_t>(case_.storage))
                                     << (case_.misaligned ? ", misaligned" : "")
                                     << (case_.how == submission::captured ? ", captured" : "")
                                     << ", WAVESORT_SEED=" << test_seed() << ": ";
}

segment_list sort_trial::valid_segments() const {
  segment_list valid = case_.segments.value_or(segment_list{{0, call_.n}});
  std::erase_if(valid, [&](segment each) { return each.begin < 0 || each.end < each.begin || each.end > call_.n; });
  return valid;
}

testing::AssertionResult sort_trial::changed_only(const segment_list& writable) const {
  for (const column* each : {&keys_, &values_}) {
    if (!each->first.guards_intact() || !each->second.guards_intact()) {
      return failure() << "the guards of the " << each->name << " were written";
    }
    const bool input_is_constant = !each->in_place && !call_.double_buffered;
    auto item = first_difference(each->first.read(), each->original, each->item_bytes,
                                 input_is_constant ? segment_list{} : writable);
    if (item) return failure() << "item " << *item << " of the input " << each->name << " was written";
    if (each->in_place) continue;
    item = first_difference(each->second.read(), byte_vector(each->second.bytes(), device_buffer::filler),
                            each->item_bytes, writable);
    if (item) return failure() << "item " << *item << " of the second array of " << each->name << " was written";
  }
  if (!scratch_.guards_intact()) return failure() << "the guards of the scratch were written";
  if (!offsets_.guards_intact() || offsets_.read() != packed_offsets_) return failure() << "the offsets were written";
  return testing::AssertionSuccess();
}

testing::AssertionResult sort_trial::stayed_in_bounds() const { return changed_only(valid_segments()); }

testing::AssertionResult sort_trial::is_untouched() const { return changed_only({}); }

testing::AssertionResult sort_trial::is_sorted() const {
  if (sort_.is_segmented() && swapped()) return failure() << "a segmented sort exchanged its double buffers";
  const auto result_of = [&](const column& each, array_pair returned) {
    const void* const result = call_.double_buffered ? returned.first : returned.second;
    return (result == each.first.data() ? each.first : each.second).read();
  };
  const std::array columns{&keys_, &values_};
  const std::array results{result_of(keys_, returned_.keys), result_of(values_, returned_.values)};

  for (const segment& range : valid_segments()) {
    const auto begin = static_cast<std::size_t>(range.begin);
    const auto length = static_cast<std::size_t>(range.end - range.begin);
    const std::vector<std::size_t> order =
        stable_order(sort_.key, std::span(key_bits_).subspan(begin, length), case_.order);
    for (std::size_t c = 0; c < (sort_.value_bytes == 0 ? 1U : 2U); ++c) {
      const std::size_t bytes = columns[c]->item_bytes;
      for (std::size_t i = 0; i < length; ++i) {
        const std::size_t from = begin + order[i];
        if (std::memcmp(&results[c][(begin + i) * bytes], &columns[c]->original[from * bytes], bytes) == 0) continue;
        return failure() << "item " << begin + i << " of the " << columns[c]->name << ", in [" << range.begin << ", "
                         << range.end << "), is not the input's item " << from;
      }
    }
  }
  return stayed_in_bounds();
}

}  // namespace wavesort::test
