// One call of `top_p` with all its memory, checked against `std::stable_sort` and sums in long double.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <wavesort/device/select.hpp>

#include "support/keys.hpp"
#include "support/shapes.hpp"

namespace wavesort::test::selection {

/// What a weight counts as, from its bits. An infinity is the next power of two after the greatest number.
inline long double counted_weight(const key_type& type, u128 bits) {
  if (bits >> (type.bits - 1) != 0 || is_nan(type, bits)) return 0;
  const auto exponent = static_cast<int>(bits >> type.fraction_bits);
  const u64 one = u64{1} << type.fraction_bits;
  const u64 significand = static_cast<u64>(bits) % one + (exponent != 0 ? one : 0);
  const int bias = (1 << (type.bits - type.fraction_bits - 2)) - 1;
  return std::ldexp(static_cast<long double>(significand),
                    std::max(exponent, 1) - bias - static_cast<int>(type.fraction_bits));
}

template <class Weight>
class top_p_trial {
  static constexpr key_type type = key_type_of<Weight>();

 public:
  /// There is a `p` for each group that the outputs have room for.
  top_p_trial(key_vector weights, std::vector<group> groups, std::vector<float> p)
      : weights_(std::move(weights)),
        groups_(std::move(groups)),
        p_(std::move(p)),
        in_(typed_keys<Weight>(weights_)),
        p_on_device_(p_),
        cuts_(p_.size()),
        indices_(p_.size()),
        counts_(p_.size()) {
    clear_outputs();
  }

  template <class Config>
  [[nodiscard]] two_call call(auto shape) const {
    return [=, this](void* scratch, std::size_t& bytes, hipStream_t stream) {
      const call_options how{stream, {scratch, bytes}, scratch == nullptr ? &bytes : nullptr};
      const auto with = [&](auto p) {
        return top_p<Config>(in_.data(), cuts_.data(), indices_.data(), counts_.data(), shape, p, how);
      };
      return p_.size() == 1 && p_[0] >= 0 && p_[0] <= 1 ? with(p_[0]) : with(p_on_device_.data());
    };
  }

  template <class Config>
  [[nodiscard]] testing::AssertionResult selects(auto shape, submission how = submission::direct) const {
    clear_outputs();
    submit_with_scratch(how, call<Config>(shape));
    return is_right();
  }

  void load(key_vector weights, std::vector<group> groups) {
    weights_ = std::move(weights);
    groups_ = std::move(groups);
    in_.buffer().write(typed_keys<Weight>(weights_).data());
    clear_outputs();
  }

  [[nodiscard]] std::vector<u32> counts() const { return counts_.read(); }

  [[nodiscard]] testing::AssertionResult is_right() const {
    const std::vector<u32> counts = counts_.read();
    const std::vector<int> indices = indices_.read();
    const byte_vector cuts = cuts_.buffer().read();
    const auto unwritten = [](std::size_t bytes) { return ~u128{0} / 255 * 0xcd >> (128 - 8 * bytes); };
    for (std::size_t g = 0; g < p_.size(); ++g) {
      answer found{0, static_cast<u32>(indices[g]), counts[g]};
      std::memcpy(&found.cut, &cuts[g * sizeof(Weight)], sizeof(Weight));
      answer right{unwritten(sizeof(Weight)), ~u32{0}, 0};
      if (g >= groups_.size()) right.index = right.count = static_cast<u32>(unwritten(sizeof(u32)));
      if (g < groups_.size() && groups_[g].length != 0) right = nearest_answer(g, found.count);
      if (found == right) continue;
      return testing::AssertionFailure() << "group " << g << ", with p = " << p_[g] << ", keeps " << found.count
                                         << " up to item " << found.index << ", and not " << right.count << " up to "
                                         << right.index << (found.cut != right.cut ? ", and its cut differs" : "");
    }
    if (cuts_.guards_intact() && indices_.guards_intact() && counts_.guards_intact())
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "an output was overrun";
  }

 private:
  struct answer {
    u128 cut;
    u32 index;
    u32 count;

    bool operator==(const answer&) const = default;
  };

  void clear_outputs() const {
    cuts_.buffer().fill();
    indices_.buffer().fill();
    counts_.buffer().fill();
  }

  /// Of the answers whose sums are within a millionth of the total, the one whose count is nearest to `count`. A `p` of
  /// 0 or 1 has only one answer.
  [[nodiscard]] answer nearest_answer(std::size_t g, u32 count) const {
    const key_vector own = groups_[g].of(weights_);
    std::vector<long double> counted(own.size());
    std::transform(own.begin(), own.end(), counted.begin(), [](u128 bits) { return counted_weight(type, bits); });
    std::vector<u32> order(own.size());
    std::iota(order.begin(), order.end(), 0U);
    std::stable_sort(order.begin(), order.end(), [&](u32 a, u32 b) { return counted[a] > counted[b]; });
    std::vector<long double> sums;
    for (const u32 i : order) {
      if (sums.empty() || counted[i] != 0) sums.push_back((sums.empty() ? 0 : sums.back()) + counted[i]);
    }
    const auto reaching = [&](long double part) {
      const auto last = std::lower_bound(sums.begin(), sums.end() - 1, part * sums.back());
      return static_cast<u32>(last - sums.begin() + 1);
    };
    const float p = p_[g];
    count = p >= 1  ? static_cast<u32>(sums.size())
            : p > 0 ? std::clamp(count, reaching(p - 1e-6L), reaching(p + 1e-6L))
                    : 1;
    const u32 index = order[count - 1];
    return {counted[index] != 0 ? own[index] : 0, index, count};
  }

  key_vector weights_;
  std::vector<group> groups_;
  std::vector<float> p_;
  device_array<Weight> in_;
  device_array<float> p_on_device_;
  device_array<Weight> cuts_;
  device_array<int> indices_;
  device_array<u32> counts_;
};

}  // namespace wavesort::test::selection
