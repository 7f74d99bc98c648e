// One selection with all its memory, checked against the head of `std::stable_sort`.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <wavesort/device/select.hpp>

#include "support/keys.hpp"
#include "support/shapes.hpp"

namespace wavesort::test::selection {

/// A head of `k`, unless there is a `rank` or a `fraction`.
struct request {
  std::size_t k = 1;
  bool sorted = true;
  radix_order order{.descending = true, .nans = nan_order::last};
  i64 rank = -1;
  double fraction = -1;
  /// For a call with `per_group`, whose most is `k`.
  std::vector<int> ks{};  // NOLINT(readability-redundant-member-init): lets an initialiser omit it unwarned

  [[nodiscard]] bool is_head() const { return rank < 0 && fraction < 0; }

  friend std::ostream& operator<<(std::ostream& out, const request& asked) {
    return out << "k " << asked.k << (asked.sorted ? "" : " unsorted") << ", rank " << asked.rank << ", fraction "
               << asked.fraction << (asked.order.descending ? ", descending" : "") << ", NaNs "
               << static_cast<int>(asked.order.nans);
  }
};

template <class Key, class Index = u32>
class select_trial {
 public:
  /// With `inner`, the groups are the lines along an axis. Outputs have room for `spare` more groups.
  select_trial(key_vector keys, std::vector<group> groups, const request& asked, std::size_t inner = 1,
               std::size_t spare = 0)
      : keys_(std::move(keys)),
        groups_(std::move(groups)),
        asked_(asked),
        inner_(inner),
        in_(typed_keys<Key>(keys_)),
        out_((groups_.size() + spare) * asked.k),
        indices_(out_.size()),
        ks_(asked.ks) {
    clear_outputs();
  }

  [[nodiscard]] const Key* in() const { return in_.data(); }
  [[nodiscard]] Key* out() const { return out_.data(); }
  [[nodiscard]] Index* indices() const { return indices_.data(); }

  void load(key_vector keys, std::vector<group> groups) {
    keys_ = std::move(keys);
    groups_ = std::move(groups);
    in_.buffer().write(typed_keys<Key>(keys_).data());
    clear_outputs();
  }

  /// The call, in the form of the two-call functions.
  template <class Config, bool PerGroup = false>
  [[nodiscard]] two_call call(auto shape, auto keys_in, auto keys_out, auto indices) const {
    return [=, asked = asked_, ks = ks_.data()](void* scratch, std::size_t& bytes, hipStream_t stream) {
      const radix_order& order = asked.order;
      const options how{order.descending,
                        order.begin_bit,
                        order.end_bit,
                        order.nans,
                        stream,
                        {scratch, bytes},
                        scratch == nullptr ? &bytes : nullptr};
      const top_k_options head{!order.descending, asked.sorted, order.nans, stream, how.scratch, how.scratch_needed};
      if (asked.rank >= 0) return select_nth<Config>(keys_in, keys_out, indices, shape, asked.rank, how);
      if (asked.fraction >= 0)
        return select_nth<Config>(keys_in, keys_out, indices, shape, quantile{asked.fraction}, how);
      if constexpr (PerGroup) {
        return top_k<Config>(keys_in, keys_out, indices, shape, per_group{ks, asked.k}, head);
      } else {
        static_cast<void>(ks);
        return top_k<Config>(keys_in, keys_out, indices, shape, asked.k, head);
      }
    };
  }

  template <class Config, bool PerGroup = false>
  [[nodiscard]] two_call call(auto shape) const {
    return call<Config, PerGroup>(shape, in(), out(), indices());
  }

  template <class Config, bool PerGroup = false>
  [[nodiscard]] testing::AssertionResult selects(auto shape, submission how = submission::direct) const {
    submit_with_scratch(how, call<Config, PerGroup>(shape));
    return is_right();
  }

  [[nodiscard]] testing::AssertionResult is_right(bool has_keys = true, bool has_indices = true) const {
    std::vector<Key> keys(out_.size(), unwritten<Key>());
    std::vector<Index> indices(out_.size(), unwritten<Index>());
    const std::vector<Index> found = indices_.read();
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      const auto place = [&](std::size_t j) { return (g / inner_ * asked_.k + j) * inner_ + g % inner_; };
      std::vector<std::size_t> positions = expected_positions(groups_[g]);
      if (!asked_.ks.empty())
        positions.resize(std::min(positions.size(), static_cast<std::size_t>(std::max(asked_.ks[g], 0))));
      if (!asked_.sorted && has_indices) {
        std::vector<std::size_t> theirs(positions.size());
        for (std::size_t j = 0; j < theirs.size(); ++j) theirs[j] = static_cast<std::size_t>(found[place(j)]);
        if (is_same_set(positions, theirs)) positions = theirs;
      }
      for (std::size_t j = 0; j < asked_.k; ++j) {
        if (has_indices) indices[place(j)] = static_cast<Index>(j < positions.size() ? positions[j] : ~std::size_t{0});
        if (!has_keys || j >= positions.size()) continue;
        std::memcpy(static_cast<void*>(&keys[place(j)]), &keys_[groups_[g].first + positions[j] * groups_[g].step],
                    sizeof(Key));
      }
    }
    const auto wrong = std::mismatch(indices.begin(), indices.end(), found.begin());
    if (wrong.first != indices.end()) {
      return testing::AssertionFailure() << "index " << wrong.first - indices.begin() << " is " << +*wrong.second
                                         << " and not " << +*wrong.first << ", for " << asked_;
    }
    const auto* const bytes = reinterpret_cast<const std::byte*>(keys.data());
    if (out_.buffer().read() != byte_vector(bytes, bytes + keys.size() * sizeof(Key))) {
      return testing::AssertionFailure() << "the keys are wrong, for " << asked_;
    }
    if (out_.guards_intact() && indices_.guards_intact()) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "an output was overrun, for " << asked_;
  }

 private:
  template <class T>
  static T unwritten() {
    std::array<std::byte, sizeof(T)> bytes{};
    bytes.fill(device_buffer::filler);
    return detail::copy_bits<T>(bytes);
  }

  void clear_outputs() const {
    out_.buffer().fill();
    indices_.buffer().fill();
  }

  static bool is_same_set(std::vector<std::size_t> a, std::vector<std::size_t> b) {
    std::sort(a.begin(), a.end());
    std::sort(b.begin(), b.end());
    return a == b;
  }

  [[nodiscard]] std::vector<std::size_t> expected_positions(const group& each) const {
    key_vector own(each.length);
    for (std::size_t i = 0; i < each.length; ++i) own[i] = keys_[each.first + i * each.step];
    std::vector<std::size_t> order = stable_order(key_type_of<Key>(), own, asked_.order);
    if (asked_.is_head() || order.empty()) {
      order.resize(std::min(asked_.k, order.size()));
      return order;
    }
    const auto rank =
        asked_.rank >= 0 ? static_cast<std::size_t>(asked_.rank)
                         : static_cast<std::size_t>(std::floor(asked_.fraction * static_cast<double>(each.length - 1)));
    return rank < order.size() ? std::vector{order[rank]} : std::vector<std::size_t>{};
  }

  key_vector keys_;
  std::vector<group> groups_;
  request asked_;
  std::size_t inner_;
  device_array<Key> in_;
  device_array<Key> out_;
  device_array<Index> indices_;
  device_array<int> ks_;
};

}  // namespace wavesort::test::selection
