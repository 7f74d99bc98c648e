// Splitters: sorted codes that cut a range into buckets, as in a sample sort. Bucket i holds the codes above splitter
// i - 1, up to and including splitter i. So two splitters that are consecutive codes enclose a bucket of equal keys,
// which needs no more sorting.
#pragma once

#include <wavesort/radix/job.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The 2^`depth` - 1 splitters as a search tree. Node i, from 1 up, has the children 2i and 2i + 1.
template <class Job>
struct splitter_tree {
  using code = typename Job::wide_code;
  using order_type = decltype(Job::order);

  code* nodes;
  unsigned depth;

  /// Takes `candidate(i)` as splitter i. The candidates must be in order. If a code is a candidate several times, its
  /// first occurrence is replaced by the preceding code, which gives it a bucket to itself. The block's `Threads`
  /// threads call together.
  template <unsigned Threads, class Candidate>
  WAVESORT_DEVICE void build(const order_type& order, Candidate candidate) const {
    WAVESORT_NO_UNROLL
    for (unsigned i = opaque(threadIdx.x); i + 1 < buckets(); i += Threads) {
      const code mine = candidate(i);
      const bool repeats = i + 2 < buckets() && candidate(i + 1) == mine;
      const bool is_first = i == 0 || candidate(i - 1) != mine;
      nodes[node_of(i)] = repeats && is_first && mine != 0 ? mine - unit(order) : mine;
    }
  }

  /// The block's first `Threads` threads call together.
  template <unsigned Threads>
  WAVESORT_DEVICE void copy_to(code* other_nodes) const {
    WAVESORT_NO_UNROLL
    for (unsigned i = opaque(threadIdx.x) + 1; i < buckets(); i += Threads) other_nodes[i] = nodes[i];
  }

  [[nodiscard]] WAVESORT_DEVICE unsigned buckets() const { return 1U << depth; }

  /// Whether no two different codes can fall in `bucket`.
  [[nodiscard]] WAVESORT_DEVICE bool holds_equal_keys(const order_type& order, unsigned bucket) const {
    const code last = bucket + 1 < buckets() ? nodes[node_of(bucket)] : code{order.in_range};
    return bucket == 0 ? last == 0 : last - nodes[node_of(bucket - 1)] <= unit(order);
  }

  /// Replaces `Count` codes by their buckets.
  template <unsigned Count>
  WAVESORT_DEVICE void classify(code* codes) const {
    constexpr unsigned node_bytes = sizeof(code);
    unsigned offsets[Count]{};  // of each key's node
    unrolled<Count>([&](unsigned i) { offsets[i] = node_bytes; });
    WAVESORT_NO_UNROLL
    for (unsigned level = 0; level < depth; ++level) {
      unrolled<Count>([&](unsigned i) {
        const code node = *reinterpret_cast<const code*>(reinterpret_cast<const std::byte*>(nodes) + offsets[i]);
        offsets[i] += offsets[i] + (codes[i] > node ? node_bytes : 0);
      });
    }
    unrolled<Count>([&](unsigned i) { codes[i] = offsets[i] / node_bytes - buckets(); });
  }

 private:
  /// The distance between consecutive codes.
  static WAVESORT_DEVICE code unit(const order_type& order) { return code{1} << order.begin_bit; }

  /// If the splitters are numbered from one in sorted order, a node's height is the count of trailing zeros in its
  /// number.
  [[nodiscard]] WAVESORT_DEVICE unsigned node_of(unsigned splitter) const {
    const unsigned number = splitter + 1;
    return (buckets() + number) >> bit_length(number & (0U - number));
  }
};

/// The depth of a tree that cuts `length` items into buckets of at most about `bucket_length`.
WAVESORT_DEVICE unsigned depth_for(u64 length, unsigned bucket_length) {
  const auto buckets = static_cast<u32>(lesser(length, u64{radix} * bucket_length) - 1) / bucket_length;
  return larger(bit_length(buckets), min_splitter_bits);
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
