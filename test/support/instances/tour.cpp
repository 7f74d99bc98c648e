#include "support/instances/tour.hpp"

#include <numeric>
#include <utility>
#include <wavesort/device/batched_sort.hpp>
#include <wavesort/device/merge.hpp>
#include <wavesort/device/scan.hpp>

#include "support/instances/radix_instance.hpp"
#include "support/select_trial.hpp"
#include "support/sizes.hpp"
#include "support/sort_trial.hpp"
#include "support/top_p_trial.hpp"

namespace wavesort::test {
namespace {

using stop_list = std::vector<tour_stop>;

class radix_stop : public checked_call {
 public:
  radix_stop(sorter sort, sort_case input) : sort_(std::move(sort)), input_(std::move(input)), trial_(sort_, input_) {}

  void load(u64 salt) override {
    input_.salt = salt;
    if (input_.given_keys) random_source(salt).shuffle(*input_.given_keys);
    trial_.load(input_);
  }
  hipError_t enqueue(hipStream_t stream) override { return trial_.enqueue(stream); }
  testing::AssertionResult is_right() const override { return trial_.is_sorted(); }

 private:
  sorter sort_;
  sort_case input_;
  sort_trial trial_;
};

void add_sort(stop_list& stops, const sorter& sort, const std::string& path, const sort_case& input) {
  stops.push_back({sort.name + '_' + path, [sort, input] { return std::make_unique<radix_stop>(sort, input); }});
}

void add_rows(stop_list& stops, const sorter& sort, std::size_t count, std::size_t length) {
  sort_case input = case_of_lengths(std::vector<std::size_t>(count, length));
  input.form = call_form::rows;
  add_sort(stops, sort, "rows_of_" + std::to_string(length), input);
}

/// `instance` has 64-bit keys.
void add_two_call_sorts(stop_list& stops, const std::string& instance) {
  const sorter& automatic = sorter_named("auto_" + instance);
  const sorter& lsd = sorter_named("lsd_" + instance);
  const std::size_t several = 2 * automatic.largest_block() + 37;
  add_sort(stops, lsd, "in_one_block", {.n = 201, .order = {.end_bit = 16}});
  add_sort(stops, lsd, "swept_and_copied", {.n = several, .order = {.end_bit = 24}, .storage = storage_plan::in_place});
  // The tiny shapes merge the second and third lengths, and the tuned ones the last two.
  for (const std::size_t n : {201U, 450U, 650U, 12'000U, 17'000U}) {
    if (n < 1000 || automatic.tuned) add_sort(stops, automatic, "of_" + std::to_string(n), {.n = n});
  }
  add_sort(stops, sorter_named("msb_" + instance), "in_buckets",
           {.n = several, .storage = storage_plan::double_buffers});
  add_sort(stops, sorter_named("msb_" + instance), "in_levels",
           {.n = several, .keys = distribution::heavy_buckets, .order = {.descending = true, .end_bit = 40}});

  random_source random;
  for (const crowding kind : all_crowdings) {
    add_sort(stops, automatic, name_of(kind),
             {.n = 301, .given_keys = make_crowded_keys(kind, 301, random), .storage = storage_plan::in_place});
  }

  // Several blocks classify these, and the small ones tie in their leading bits.
  std::vector<std::size_t> lengths{0, 1, 2, 33, 64, 65, 256, 257, automatic.largest_block(), several};
  lengths.resize(600, 3);
  sort_case mixed = case_of_lengths(lengths, 1);
  mixed.keys = distribution::shared_middle;
  add_sort(stops, sorter_named("segmented_" + instance), "of_every_class", mixed);
}

template <class Config>
struct never_waiting_for : Config {
  static constexpr radix_algorithm algorithm = radix_algorithm::lsd_multi_level;
};

using word_vector = std::vector<u32>;

/// The input of a function on words, or its output.
struct word_pairs {
  word_vector keys;
  word_vector values;

  /// Keys that often tie, each with its position.
  static word_pairs made(std::size_t n, u64 salt) {
    random_source random(salt);
    word_pairs pairs{word_vector(n), word_vector(n)};
    for (u32& key : pairs.keys) key = static_cast<u32>(random.below(n / 3 + 1));
    std::iota(pairs.values.begin(), pairs.values.end(), 0U);
    return pairs;
  }

  void sort(std::size_t begin, std::size_t end) {
    const word_pairs before = *this;
    const key_vector part(&before.keys[begin], before.keys.data() + end);
    std::size_t to = begin;
    for (const std::size_t from : stable_order(key_type_of<u32>(), part)) {
      keys[to] = before.keys[begin + from];
      values[to++] = before.values[begin + from];
    }
  }
};

/// What a function on words may use. The outputs start as copies of the inputs, and each is cut in two at `split`.
struct word_arrays {
  std::size_t n;
  std::size_t split = n / 3;
  device_array<u32> keys_in{n, 1};
  device_array<u32> values_in{n};
  device_array<u32> keys_out{n};
  device_array<u32> values_out{n, 3};
  device_array<u32*> parts{
      std::vector{keys_out.data(), keys_out.data() + split, values_out.data(), values_out.data() + split}};
  device_array<std::size_t> lengths{std::vector{split, n - split}};
};

struct word_function {
  hipError_t (*run)(void* scratch, std::size_t& bytes, const word_arrays& data, hipStream_t stream);
  void (*reference)(word_pairs& pairs, std::size_t split);
  bool needs_sorted_parts = false;
};

void sort_both_parts(word_pairs& pairs, std::size_t split) {
  pairs.sort(0, split);
  pairs.sort(split, pairs.keys.size());
}

class word_stop : public checked_call {
 public:
  word_stop(word_function function, std::size_t n) : function_(function), data_{n} {
    std::size_t bytes = 0;
    require(function.run(nullptr, bytes, data_, nullptr));
    scratch_ = device_buffer(bytes, 1);
    write_input(0);
  }

  void load(u64 salt) override { write_input(salt); }

  hipError_t enqueue(hipStream_t stream) override {
    std::size_t bytes = scratch_.bytes();
    return function_.run(scratch_.data(), bytes, data_, stream);
  }

  testing::AssertionResult is_right() const override {
    word_pairs expected = input_;
    function_.reference(expected, data_.split);
    const std::array arrays{&data_.keys_in, &data_.values_in, &data_.keys_out, &data_.values_out};
    const std::array<const word_vector*, 4> contents{&input_.keys, &input_.values, &expected.keys, &expected.values};
    constexpr std::array names{"keys_in", "values_in", "keys_out", "values_out"};
    for (std::size_t a = 0; a < arrays.size(); ++a) {
      if (arrays[a]->read() != *contents[a] || !arrays[a]->guards_intact()) {
        return testing::AssertionFailure() << names[a] << " or its guards are wrong, WAVESORT_SEED=" << test_seed();
      }
    }
    if (!scratch_.guards_intact()) return testing::AssertionFailure() << "the guards of the scratch were written";
    return testing::AssertionSuccess();
  }

 private:
  void write_input(u64 salt) {
    input_ = word_pairs::made(data_.n, salt);
    if (function_.needs_sorted_parts) sort_both_parts(input_, data_.split);
    for (const auto* keys : {&data_.keys_in, &data_.keys_out}) keys->buffer().write(input_.keys.data());
    for (const auto* values : {&data_.values_in, &data_.values_out}) values->buffer().write(input_.values.data());
  }

  word_function function_;
  word_arrays data_;
  device_buffer scratch_;
  word_pairs input_;
};

template <class Config>
struct word_functions {
  static hipError_t sort(void* scratch, std::size_t& bytes, const word_arrays& data, hipStream_t stream) {
    return merge_sort<Config>(scratch, bytes, data.keys_in.data(), data.keys_out.data(), data.values_in.data(),
                              data.values_out.data(), data.n, less<>{}, stream);
  }

  static hipError_t merge_parts(void* scratch, std::size_t& bytes, const word_arrays& data, hipStream_t stream) {
    return merge<Config>(scratch, bytes, data.keys_in.data(), data.keys_in.data() + data.split, data.keys_out.data(),
                         data.values_in.data(), data.values_in.data() + data.split, data.values_out.data(), data.split,
                         data.n - data.split, less<>{}, stream);
  }

  static hipError_t scan_in_one_pass(void* scratch, std::size_t& bytes, const word_arrays& data, hipStream_t stream) {
    return inclusive_scan<Config>(scratch, bytes, data.keys_in.data(), data.keys_out.data(), data.n, plus<>{}, stream);
  }

  static hipError_t scan_in_levels(void* scratch, std::size_t& bytes, const word_arrays& data, hipStream_t stream) {
    return exclusive_scan<never_waiting_for<Config>>(scratch, bytes, data.keys_out.data(), data.keys_out.data(), 7U,
                                                     data.n, plus<>{}, stream);
  }

  static hipError_t sort_parts(void* scratch, std::size_t& /*bytes*/, const word_arrays& data, hipStream_t stream) {
    if (scratch == nullptr) return hipSuccess;
    return batched_sort_pairs<Config>(data.parts.data(), data.parts.data() + 2, data.lengths.data(), 2,
                                      {.stream = stream});
  }
};

/// A segment for a wave, one for a block and one for all the blocks, and then enough empty ones that all are
/// classified.
template <class Trial, class Key>
class select_stop : public checked_call {
 public:
  static constexpr std::size_t count = 70;

  template <class Request>
  explicit select_stop(const Request& asked)
      : trial_(keys(0), listed_.in, asked), call_(trial_.template call<tiny_config>(listed_.shape())) {
    std::size_t bytes = 0;
    require(call_(nullptr, bytes, nullptr));
    scratch_ = device_buffer(bytes);
  }

  void load(u64 salt) override { trial_.load(keys(salt), listed_.in); }
  hipError_t enqueue(hipStream_t stream) override {
    std::size_t bytes = scratch_.bytes();
    return call_(scratch_.data(), bytes, stream);
  }
  testing::AssertionResult is_right() const override { return trial_.is_right(); }

 private:
  static std::vector<group> groups() {
    std::vector<std::size_t> lengths{9, 291, 1100};
    lengths.resize(count);
    return groups_of(lengths);
  }
  [[nodiscard]] key_vector keys(u64 salt) const {
    random_source random(salt);
    return make_keys(key_type_of<Key>(), distribution::zipf, listed_.in_size, random);
  }

  some_segments listed_{groups()};
  Trial trial_;
  two_call call_;
  device_buffer scratch_;
};
using place_stop = select_stop<selection::select_trial<u16>, u16>;
using top_p_stop = select_stop<selection::top_p_trial<bfloat16>, bfloat16>;

/// The functions that the table of sorters lacks. `several` items fill a few tiles of any of them.
template <class Config>
void add_other_functions(stop_list& stops, const std::string& shape, std::size_t several) {
  const auto add = [&](const char* name, std::size_t n, word_function function) {
    stops.push_back({shape + '_' + name, [=] { return std::make_unique<word_stop>(function, n); }});
  };
  const auto sort_all = [](word_pairs& pairs, std::size_t /*split*/) { pairs.sort(0, pairs.keys.size()); };
  const auto sum_through = [](word_pairs& pairs, std::size_t /*split*/) {
    std::partial_sum(pairs.keys.begin(), pairs.keys.end(), pairs.keys.begin());
  };
  const auto sum_before = [](word_pairs& pairs, std::size_t /*split*/) {
    u32 sum = 7;
    for (u32& key : pairs.keys) key = std::exchange(sum, sum + key);
  };
  using functions = word_functions<Config>;
  add("merge_sort_in_one_block", 201, {functions::sort, sort_all});
  add("merge_sort", several, {functions::sort, sort_all});
  add("merge", several, {functions::merge_parts, sort_all, true});
  add("inclusive_scan", several, {functions::scan_in_one_pass, sum_through});
  add("exclusive_scan_in_levels", several, {functions::scan_in_levels, sum_before});
  add("batched_sort", 500, {functions::sort_parts, sort_both_parts});

  sorter_list multi_level;
  radix_instance<never_waiting_for<Config>, u32, u32>::template add<sort_family::automatic>(multi_level, shape.c_str());
  add_sort(stops, multi_level.front(), "multi_level",
           {.n = several, .order = {.end_bit = 8}, .storage = storage_plan::in_place});
}

}  // namespace

std::vector<tour_stop> short_tour() {
  stop_list stops;
  add_two_call_sorts(stops, "tiny_u64_u32");
  const sorter& automatic = sorter_named("auto_tiny_u64_u32");
  add_sort(stops, sorter_named("lsd_tiny_u64_u32"), "in_chains", {.n = 2500, .order = {.end_bit = 16}});
  add_sort(stops, automatic, "argsort", {.n = 900, .form = call_form::argsort});
  for (const i64 count : {100, 700}) {
    add_sort(stops, automatic, "counted_to_" + std::to_string(count),
             {.n = 900, .segments = segment_list{{0, count}}, .form = call_form::counted});
  }
  for (const std::size_t length : {20U, 200U, 500U}) add_rows(stops, sorter_named("segmented_tiny_u64_u32"), 3, length);
  add_other_functions<tiny_config>(stops, "tiny", 1500);
  stops.push_back({"top_k_by_maxima", [] { return std::make_unique<place_stop>(selection::request{.k = 20}); }});
  stops.push_back({"top_k_in_rounds", [] { return std::make_unique<place_stop>(selection::request{.k = 200}); }});
  stops.push_back({"top_p", [] { return std::make_unique<top_p_stop>(std::vector(top_p_stop::count, 0.9F)); }});
  stops.push_back({"median", [] { return std::make_unique<place_stop>(selection::request{.fraction = 0.5}); }});
  return stops;
}

std::vector<tour_stop> whole_tour() {
  stop_list stops = short_tour();
  add_two_call_sorts(stops, "tuned_u64_u32");
  // Both small networks, each class of on-chip sort, and a first pass that need not be stable.
  const sorter& keys_alone = sorter_named("segmented_tuned_u32");
  for (const std::size_t length : {150U, 200U, 300U, 800U, 1500U, 3000U, 5000U}) add_rows(stops, keys_alone, 2, length);
  add_rows(stops, keys_alone, 1, keys_alone.largest_block() + 1);

  sort_case in_pieces = case_of_lengths({5, 100, 500}, 1);
  in_pieces.storage = storage_plan::in_place;
  add_sort(stops, sorter_named("segmented_proxies_u32_bytes24"), "of_every_class", in_pieces);
  if constexpr (!on_cpu) {
    for (const std::size_t n : {100'000U, 1'000'000U}) {
      add_sort(stops, sorter_named("auto_tuned_f32_u32"), "by_value_" + std::to_string(n),
               {.n = n, .keys = distribution::measured});
    }
    add_sort(stops, sorter_named("auto_tiny_u8_bytes3"), "in_order_already",
             {.n = detail::small_input + 1, .keys = distribution::sorted});
  }
  // These kernels are slow to compile, and their own suites run them.
#if defined(WAVESORT_TOUR_EVERY_SHAPE)
  add_other_functions<default_config>(stops, "tuned", 25'000);
#endif
  return stops;
}

}  // namespace wavesort::test
