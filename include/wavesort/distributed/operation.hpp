// The sort across MPI ranks: each rank sorts its own items, the ranks find exact splitters, they exchange the items
// once, and each merges what it receives.
#pragma once

#include <wavesort/distributed/exchange.hpp>
#include <wavesort/distributed/local_phases.hpp>
#include <wavesort/distributed/splitters.hpp>
#include <wavesort/distributed/terms.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Timings and counts of one rank's call, for the benchmark. Each phase ends by waiting for the device.
struct sort_report {
  enum phase : u8 { preparing, sorting, splitting, exchanging, merging };

  std::array<double, merging + 1> seconds{};
  u64 bytes_sent = 0;
  unsigned rounds = 0;     ///< the number of collective calls
  bool is_staged = false;  ///< whether messages went through pinned host buffers
};

/// This rank's input and output lengths. call/call.hpp takes them in place of a shape's groups.
struct rank_counts {
  u64 in;
  u64 out;

  [[nodiscard]] hipError_t check() const { return check_counts({{in == out ? "n" : "in", in}, {"out", out}}); }
  [[nodiscard]] static bool is_empty() { return false; }
  [[nodiscard]] static memory_uses own_arrays() { return {}; }
};

/// The keys or the values, whose input and output may differ in length even in place.
template <class Arrays>
struct rank_arrays {
  Arrays arrays;

  [[nodiscard]] memory_uses uses([[maybe_unused]] const rank_counts& counts) const {
    if constexpr (std::same_as<Arrays, keys_only>) {
      return {};
    } else {
      const memory_use in = arrays.input.use({counts.in});
      const memory_use out = arrays.output.use({counts.out}, access::write);
      if (in.address != out.address || check_array(in) != hipSuccess || check_array(out) != hipSuccess)
        return {in, out};
      return {counts.in > counts.out ? arrays.input.use({counts.in}, access::write) : out};
    }
  }
};

/// Runs the phases on one rank. The output is written only after every rank has received all its items.
template <class Config, class Keys, class Values>
class rank_sort {
  using local = local_phases<Config, Keys, Values>;
  static constexpr mpi_settings settings = mpi_settings_of<Config>;
  static constexpr u64 key_bytes = sizeof(typename Keys::item);

 public:
  rank_sort(rank_team& team, const local& phases, rank_counts counts, hipStream_t stream, sort_report& report)
      : team_(team),
        phases_(phases),
        counts_(counts),
        stream_(stream),
        report_(report),
        is_staged_(!settings.assumes_device_memory && !mpi_takes_device_memory()),
        sends_(team, true, buffer_for(counts.in)),
        receives_(team, false, buffer_for(counts.out)) {}

  [[nodiscard]] hipError_t run(launcher& gpu, const radix_order& order, double started) {
    started_ = started;
    end_phase(sort_report::preparing);
    if (team_.ok()) team_.note(phases_.sort_input(counts_.in));
    end_phase(sort_report::sorting);
    hipError_t error = team_.agree();
    if (error != hipSuccess) return error;

    const auto range = phases_.order();
    const std::vector<rank_terms> all = team_.all_gather(
        rank_terms{{type_tag<typename Keys::item>(), type_tag<typename Values::item>(), order.descending ? 1U : 0U,
                    range.begin_bit, range.end_bit, static_cast<u64>(order.nans)},
                   counts_.in,
                   counts_.out,
                   is_staged_ ? settings.longest_staged_message : settings.longest_message});
    error = check_terms(all);
    if (error != hipSuccess) return error;
    const std::vector<u64> sent = split(gpu, all, low_bits<u128>(range.end_bit - range.begin_bit));
    const std::vector<u64> received = bounds_of_received(sent);
    end_phase(sort_report::splitting);

    exchange(all, sent, received);
    end_phase(sort_report::exchanging);
    error = team_.agree();
    if (error != hipSuccess) return error;

    team_.note(phases_.finish(received));
    end_phase(sort_report::merging);
    error = team_.agree();
    report_.rounds = team_.rounds();
    report_.is_staged = is_staged_;
    return error;
  }

 private:
  [[nodiscard]] u64 buffer_for(u64 items) const {
    return is_staged_ ? lesser(items * larger(key_bytes, local::value_bytes), settings.longest_staged_message) : 0;
  }

  void wait() { team_.check_device("waiting for the stream", hipStreamSynchronize(stream_)); }

  void end_phase(sort_report::phase phase) {
    wait();
    const double now = MPI_Wtime();
    report_.seconds[phase] = now - std::exchange(started_, now);
  }

  std::vector<u64> split(launcher& gpu, const std::vector<rank_terms>& all, u128 greatest) {
    std::vector<u64> shares(all.size());
    for (std::size_t rank = 0; rank < all.size(); ++rank) shares[rank] = all[rank].out;
    return find_splits(team_, shares, counts_.in, greatest, [&](const std::vector<u128>& probe_codes) {
      std::vector<u64> counts(probe_codes.size());
      if (team_.ok()) team_.note(phases_.count_through(gpu, counts_.in, probe_codes, counts));
      wait();
      return counts;
    });
  }

  std::vector<u64> bounds_of_received(const std::vector<u64>& sent) {
    std::vector<u64> lengths(team_.ranks());
    for (std::size_t rank = 0; rank < lengths.size(); ++rank) lengths[rank] = sent[rank + 1] - sent[rank];
    std::vector<u64> bounds{0};
    for (const u64 length : team_.all_to_all(lengths)) bounds.push_back(bounds.back() + length);
    return bounds;
  }

  void exchange(const std::vector<rank_terms>& all, const std::vector<u64>& sent, const std::vector<u64>& received) {
    u64 longest_message = all[0].longest_message;
    for (const rank_terms& terms : all) longest_message = lesser(longest_message, terms.longest_message);
    const auto bytes = [](auto* items) { return reinterpret_cast<std::byte*>(items); };
    report_.bytes_sent =
        exchange_items(team_, sends_, receives_, longest_message,
                       {{bytes(phases_.first.keys), bytes(phases_.second.keys), key_bytes},
                        {bytes(phases_.first.values), bytes(phases_.second.values), local::value_bytes}},
                       sent, received, stream_);
  }

  rank_team& team_;
  const local& phases_;
  rank_counts counts_;
  hipStream_t stream_;
  sort_report& report_;
  bool is_staged_;
  message_queue sends_;
  message_queue receives_;
  double started_ = 0;
};

/// The sort as an operation for call/call.hpp, which checks this rank's arguments and lays out its scratch. The plan
/// passes the launcher and the `local_phases` to `run_sort`.
template <class Config, class RunSort>
struct across_ranks {
  radix_sort<Config> sort;
  u64 ranks;
  hipStream_t stream;
  RunSort run_sort;

  template <class Groups, class Keys, class Values>
  static constexpr bool accepts() {
    return radix_sort<Config>::template accepts<whole_array, decltype(Keys::arrays), decltype(Values::arrays)>();
  }

  [[nodiscard]] hipError_t check(const rank_counts& counts, const auto& keys, const auto& values) const {
    return sort.check(whole_array(counts.in), keys.arrays, values.arrays);
  }

  template <class Keys, class Values>
  [[nodiscard]] auto plan(scratch_layout& layout, const rank_counts& counts, const rank_arrays<Keys>& keys,
                          const rank_arrays<Values>& values) const {
    const local_phases<Config, Keys, Values> phases(layout, sort, keys.arrays, values.arrays,
                                                    larger(counts.in, counts.out), ranks, stream);
    return [phases, this](auto& gpu) { run_sort(gpu, phases); };
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
