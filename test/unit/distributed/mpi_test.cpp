// The sorts across ranks. Every rank makes all the ranks' inputs from one seed, and checks its own part of their sort.
// No check is fatal, so the ranks always make the same collective calls.
#include <gmock/gmock.h>

#include <numeric>
#include <wavesort/mpi.hpp>

#include "support/shape_checks.hpp"
#include "support/sizes.hpp"

namespace wavesort::test::ranks {

/// Messages are split, even within an item, and five runs are sorted instead of merged.
struct tiny : default_config {
  static constexpr tile_shape tile{128, 3};
  static constexpr tile_shape on_chip{128, 3};
};

/// A CPU's MPI can read the emulator's device memory.
struct direct : tiny {};

namespace {

// A function, since nvcc 12.4 crashes on designated initialisers in a variable template.
constexpr detail::mpi_settings tiny_messages(bool is_direct) {
  return {.longest_message = 1001,
          .longest_staged_message = 502,
          .max_merged_runs = 4,
          .assumes_device_memory = is_direct && on_cpu};
}

}  // namespace
}  // namespace wavesort::test::ranks

template <std::derived_from<wavesort::test::ranks::tiny> Config>
inline constexpr wavesort::detail::mpi_settings wavesort::detail::mpi_settings_of<Config> =
    wavesort::test::ranks::tiny_messages(std::same_as<Config, wavesort::test::ranks::direct>);

namespace wavesort::test::ranks {
namespace {

using testing::HasSubstr;
using value = std::array<u32, 3>;

std::size_t number_from(int (*query)(MPI_Comm, int*)) {
  int number = 0;
  query(MPI_COMM_WORLD, &number);
  return static_cast<std::size_t>(number);
}
std::size_t own_rank() { return number_from(MPI_Comm_rank); }
std::size_t rank_count() { return number_from(MPI_Comm_size); }
bool is_last_rank() { return own_rank() + 1 == rank_count(); }
std::string on_last_rank(const char* cause) { return "rank " + std::to_string(rank_count() - 1) + ": " + cause; }

/// `total` items, of which some ranks get none.
std::vector<group> shares_of(std::size_t total, random_source& random) {
  std::vector<std::size_t> lengths(rank_count());
  for (std::size_t& length : lengths)
    total -= length = random.one_in(4) ? 0 : random.below(std::min(total, 2 * total / lengths.size()) + 1);
  lengths[random.below(lengths.size())] += total;
  return groups_of(lengths);
}

template <class Key>
class trial {
 public:
  trial(const key_vector& keys, const radix_order& order, group in, group out)
      : order_(order),
        in_(in),
        out_(out),
        keys_(typed_keys<Key>(keys)),
        sources_(stable_order(key_type_of<Key>(), keys, order)) {
    for (std::size_t i = 0; i < in.length; ++i) {
      key_input_[i] = keys_[in[i]];
      value_input_[i] = value_at(in[i]);
    }
    key_input_.upload();
    value_input_.upload();
  }

  trial(std::size_t each, random_source& random)
      : trial(make_keys(key_type_of<Key>(), distribution::zipf, each * rank_count(), random), {.nans = nan_order::last},
              {each * own_rank(), each}, {each * own_rank(), each}) {}

  [[nodiscard]] Key* keys() const { return key_input_.data(); }
  [[nodiscard]] value* values() const { return value_input_.data(); }

  template <class Config = tiny>
  [[nodiscard]] hipError_t sort(bool in_place, const call_options& how = {}) {
    return detail::sort_across<Config>(MPI_COMM_WORLD, with_order(order_, how), {in_.length, out_.length},
                                       detail::keys_of(keys(), (in_place ? key_input_ : key_output_).data()),
                                       detail::values_of(values(), (in_place ? value_input_ : value_output_).data()),
                                       report);
  }

  void expect_sorted(bool in_place, bool has_values = true) {
    for (std::size_t i = 0; i < out_.length; ++i) {
      (in_place ? key_input_ : key_output_)[i] = keys_[sources_[out_[i]]];
      if (has_values) (in_place ? value_input_ : value_output_)[i] = value_at(sources_[out_[i]]);
    }
    expect_unchanged();
  }

  void expect_unchanged() const {
    EXPECT_TRUE(key_input_.is_met());
    EXPECT_TRUE(value_input_.is_met());
    EXPECT_TRUE(key_output_.is_met());
    EXPECT_TRUE(value_output_.is_met());
  }

  /// The bytes of this rank's items that belong to others.
  [[nodiscard]] u64 bytes_to_send() const {
    u64 staying = 0;
    for (std::size_t i = 0; i < out_.length; ++i) staying += sources_[out_[i]] - in_.first < in_.length ? 1U : 0U;
    return (in_.length - staying) * (sizeof(Key) + sizeof(value));
  }

  detail::sort_report report;

 private:
  static value value_at(std::size_t i) { return {static_cast<u32>(i), 7, static_cast<u32>(scramble(i))}; }

  radix_order order_;
  group in_;
  group out_;
  std::vector<Key> keys_;
  std::vector<std::size_t> sources_;
  expected_array<Key> key_input_{std::max(in_.length, out_.length)};
  expected_array<value> value_input_{std::max(in_.length, out_.length)};
  expected_array<Key> key_output_{out_.length};
  expected_array<value> value_output_{out_.length};
};

template <class Config>
void expect_sorts_at_random(u64 trials) {
  random_source random(trials);
  for (u64 i = 0; i < trials * test_scale(); ++i) {
    const std::size_t total = random.length_up_to(on_cpu || i % 8 != 0 ? 4000 : 400'000);
    const distribution kind = random.pick(all_distributions);
    SCOPED_TRACE(std::string(name_of(kind)) + ", trial " + std::to_string(i));
    const key_vector keys = make_keys(key_type_of<double>(), kind, total, random);
    const std::vector<group> in = shares_of(total, random);
    const std::vector<group> out = random.one_in(2) ? in : shares_of(total, random);
    trial<double> data(keys, some_order(64, random), in[own_rank()], out[own_rank()]);
    const bool in_place = random.one_in(2);
    if (random.one_in(2)) {
      EXPECT_EQ(data.sort<Config>(in_place), hipSuccess) << last_error_message();
    } else {
      submit_with_scratch(submission::direct, [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
        return data.sort<Config>(in_place, {stream, {scratch, bytes}, scratch == nullptr ? &bytes : nullptr});
      });
    }
    data.expect_sorted(in_place);
    EXPECT_EQ(data.report.bytes_sent, data.bytes_to_send());
    EXPECT_LE(data.report.rounds, 8U + 6U);
  }
}

TEST(AcrossRanks, SortsAsOneStableSortOfAllTheInputs) { expect_sorts_at_random<tiny>(40); }
TEST(AcrossRanks, SortsWhereMpiTakesDeviceMemory) { expect_sorts_at_random<direct>(12); }

TEST(AcrossRanks, SendsNothingThatIsInOrderOrAllEqual) {
  random_source random;
  for (const distribution kind : {distribution::sorted, distribution::all_equal}) {
    const group own = shares_of(2000, random)[own_rank()];
    const key_vector keys =
        sorted_keys(key_type_of<double>(), make_keys(key_type_of<double>(), kind, 2000, random), {});
    trial<double> data(keys, {}, own, own);
    EXPECT_EQ(data.sort(true), hipSuccess);
    data.expect_sorted(true);
    EXPECT_EQ(data.report.bytes_sent, 0U);
  }
}

TEST(AcrossRanks, SortsWideKeysAloneFromASpan) {
  random_source random;
  trial<i128> data(300, random);
  EXPECT_EQ(mpi::sort_keys<tiny>(MPI_COMM_WORLD, std::span(data.keys(), 300), data.keys(), 300), hipSuccess);
  data.expect_sorted(true, false);
}

// The two ranks trade all that they have.
TEST(AcrossRanks, SendsMoreThanTwoToThe31Items) {
#if defined(WAVESORT_EMULATOR)
  GTEST_SKIP() << "it needs a GPU";
#else
  if (rank_count() != 2) GTEST_SKIP() << "it needs two ranks";
  constexpr std::size_t n = (std::size_t{1} << 31) + 7;
  const device_buffer memory(n);
  memory.fill(own_rank() == 0 ? std::byte{9} : std::byte{4});
  auto* const keys = reinterpret_cast<u8*>(memory.data());
  EXPECT_EQ(mpi::sort_keys(MPI_COMM_WORLD, keys, keys, n), hipSuccess) << last_error_message();
  const device_array<u64> sum(1);
  require(reduce(keys, sum.data(), 0, n));
  EXPECT_EQ(sum.read()[0], n * (own_rank() == 0 ? 4 : 9));
#endif
}

TEST(AcrossRanks, LeavesTheCallersMessagesAlone) {
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  random_source random;
  trial<double> data(100, random);
  EXPECT_EQ(mpi::sort_pairs<tiny>(MPI_COMM_WORLD, data.keys(), data.keys(), data.values(), data.values(), 100),
            hipSuccess);
  data.expect_sorted(true);
  const int sent = 42;
  MPI_Send(&sent, 1, MPI_INT, static_cast<int>((own_rank() + 1) % rank_count()), 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, sent);
}

class OneRank : public testing::Test {
 protected:
  /// Only the last rank makes the `odd` call. Afterwards the ranks can still sort.
  void expect_all_fail(const std::function<hipError_t()>& odd, const std::string& message,
                       hipError_t error = hipErrorInvalidValue) {
    EXPECT_EQ(is_last_rank() ? odd() : data.sort(true), error);
    EXPECT_THAT(last_error_message(), HasSubstr(message));
    data.expect_unchanged();
  }

  void TearDown() override {
    EXPECT_EQ(data.sort(true), hipSuccess) << last_error_message();
    EXPECT_STREQ(last_error_message(), "");
    data.expect_sorted(true);
  }

  hipError_t sort_pairs(double* keys_out, mpi::counts n, const options& how = {}) {
    return mpi::sort_pairs<tiny>(MPI_COMM_WORLD, data.keys(), keys_out, data.values(), data.values(), n, how);
  }

  random_source random;
  trial<double> data{200, random};
};

TEST_F(OneRank, HasABadArgument) {
  expect_all_fail([&] { return sort_pairs(nullptr, 200); }, on_last_rank("keys_out is null"));
  expect_all_fail([&] { return sort_pairs(data.keys() + 1, 100); }, on_last_rank("keys_in"));
  expect_all_fail([&] { return sort_pairs(data.keys(), -1); }, on_last_rank("n is -1"));
  expect_all_fail([&] { return sort_pairs(data.keys(), 200, {.end_bit = 65}); }, on_last_rank("bit range"));
  const device_buffer little(8);
  expect_all_fail([&] { return sort_pairs(data.keys(), 200, {.scratch = {little.data(), 8}}); },
                  on_last_rank("scratch is too small"));
}

TEST_F(OneRank, DisagreesWithTheOthers) {
  expect_all_fail([&] { return sort_pairs(data.keys(), {200, 199}); }, "items go in and");
  if (rank_count() == 1) return;
  expect_all_fail([&] { return sort_pairs(data.keys(), 200, {.descending = true}); },
                  on_last_rank("descending is not the same"));
  expect_all_fail([&] { return sort_pairs(data.keys(), 200, {.begin_bit = 1}); },
                  on_last_rank("begin_bit is not the same"));
  expect_all_fail([&] { return sort_pairs(data.keys(), 200, {.nans = nan_order::first}); },
                  on_last_rank("nans is not the same"));
  auto* const wide = reinterpret_cast<i128*>(data.keys());
  expect_all_fail([&] { return mpi::sort_keys<tiny>(MPI_COMM_WORLD, wide, wide, 100); },
                  on_last_rank("the key type is not the same"));
}

TEST_F(OneRank, HasAFaultFromAnEarlierCall) {
  const device_array<u32> indices(std::vector<u32>{5});
  const device_array<u32> out(1);
  if (is_last_rank()) require(gather(indices.data(), indices.data(), out.data(), 1));
  expect_all_fail([&] { return data.sort(true); }, on_last_rank("indices[0] is 5"));

  // Only a wait finds a graph's.
  captured_graph graph(
      [&](hipStream_t stream) { return gather(indices.data(), indices.data(), out.data(), 1, {stream}); });
  if (is_last_rank()) graph.launch();
  expect_all_fail([&] { return data.sort(true); }, on_last_rank("indices[0] is 5"));
}

static_assert(detail::type_tag<bool>() != detail::type_tag<u8>());

TEST_F(OneRank, IsCapturing) {
  const owned_stream stream;
  expect_all_fail(
      [&] {
        hipGraph_t graph = nullptr;
        require(hipStreamBeginCapture(stream.get(), hipStreamCaptureModeRelaxed));
        const hipError_t error = data.sort(true, {stream.get()});
        require(hipStreamEndCapture(stream.get(), &graph));
        require(hipGraphDestroy(graph));
        return error;
      },
      on_last_rank("a sort across ranks waits"), hipErrorStreamCaptureUnsupported);
}

// Its arrays are never read, since no GPU has room for their scratch.
TEST_F(OneRank, HasNoMemory) {
  auto* const far = reinterpret_cast<i128*>(data.keys());
  expect_all_fail([&] { return mpi::sort_keys<tiny>(MPI_COMM_WORLD, far, far, detail::max_count); },
                  on_last_rank("allocating"), hipErrorOutOfMemory);
}

#if defined(WAVESORT_EMULATOR)
// Only a failure while the output is being written, which needs the device itself to fail, can leave it changed.
TEST(AcrossRanks, HearOfAFailureAtEachPointInTurn) {
  random_source random;
  require(release_scratch());  // so that a lone rank allocates too
  const std::size_t allocations = emulator::live_allocations();
  for (u64 call = 1;; call += rank_count() > 2 ? 3U : 1U) {
    trial<double> data(150, random);
    if (is_last_rank()) emulator::fail_call(call, hipErrorUnknown);
    const hipError_t error = data.sort(false);
    const bool has_failed = is_last_rank() && !emulator::failure_pending();
    emulator::fail_call(0);
    if (error == hipSuccess) {
      EXPECT_FALSE(has_failed);
      EXPECT_GT(call, 3U);
      data.expect_sorted(false);
      break;
    }
    EXPECT_EQ(error, hipErrorUnknown);
    EXPECT_THAT(last_error_message(), HasSubstr(on_last_rank("")));
    require(release_scratch());
  }
  require(release_scratch());
  EXPECT_EQ(emulator::live_allocations(), allocations);
}
#endif

TEST(AcrossRanks, RefusesANullCommunicator) {
  i128* const none = nullptr;
  EXPECT_EQ(mpi::sort_keys<tiny>(MPI_COMM_NULL, none, none, 0), hipErrorInvalidValue);
  EXPECT_STREQ(last_error_message(), "the communicator is MPI_COMM_NULL");
}

#if defined(WAVESORT_EMULATOR) && defined(OMPI_HAVE_MPI_EXT_CUDA) && OMPI_MAJOR_VERSION < 5
// Replaces Open MPI's query with what it answers whenever it was built for CUDA. The variable is Open MPI's own.
extern "C" int MPIX_Query_cuda_support() { return 1; }

TEST(OpenMpi4, TakesCudaMemoryOnlyWithItsSupportOn) {
  auto* const is_on = static_cast<bool*>(dlsym(RTLD_DEFAULT, "opal_cuda_support"));
  ASSERT_NE(is_on, nullptr);
  const bool was_on = std::exchange(*is_on, false);
  EXPECT_FALSE(detail::mpi_takes_cuda_memory());
  *is_on = true;
  EXPECT_TRUE(detail::mpi_takes_cuda_memory());
  *is_on = was_on;
}
#endif

}  // namespace
}  // namespace wavesort::test::ranks

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  const int result = RUN_ALL_TESTS();
  MPI_Finalize();
  return result;
}
