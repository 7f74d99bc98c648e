// A kernel that visits each group's part of a selection's output, and the visitors that it runs: marking missing items,
// recording the lengths of the heads (the selected items of each group), and copying heads from scratch.
#pragma once

#include <wavesort/groups/group_spans.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Calls `visit(span, first, stride)` for every group, from a number of threads that suits an output of `width` items.
/// Each thread handles every `stride`-th item, starting at its own `first`. An invalid segment is treated as empty.
template <class Spans, class Visitor>
struct output_kernel {
  static constexpr unsigned items_per_thread = 4;

  Spans spans;
  u64 width;
  Visitor visit;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape{256, items_per_thread, 5};  // at 6, 8-byte keys and indices spill
    struct storage {};

    static WAVESORT_DEVICE void run(const output_kernel& self, storage& /*shared*/) {
      // The threads form a grid with one row per group. Its width is a power of two, which avoids a division.
      const unsigned column_bits =
          lesser(bit_length((self.width - 1) / shape.items), bit_length(gridDim.x * shape.threads) - 1);
      const u64 thread = u64{blockIdx.x} * shape.threads + threadIdx.x;
      const u64 grid_rows = u64{gridDim.x} * shape.threads >> column_bits;
      if (thread >> column_bits >= grid_rows) return;
      for (u64 group = thread >> column_bits; group < self.spans.count.count(); group += grid_rows) {
        group_span span{};
        if (!self.spans.find(group, false, span)) span.length = 0;
        self.visit(span, thread & low_bits<u64>(column_bits), 1U << column_bits);
      }
    }
  };
};

template <class Spans, class Visitor>
void visit_output(launcher& gpu, const char* stage, const Spans& spans, u64 width, const Visitor& visit) {
  using kernel = output_kernel<Spans, Visitor>;
  const u64 threads = spans.count.capacity * std::bit_ceil(ceil_div(width, kernel::items_per_thread));
  gpu.launch(stage, ceil_div(threads, gpu.shape_of<kernel>().threads), kernel{spans, width, visit});
}

template <class Query>
struct mark_missing {
  Query query;

  WAVESORT_DEVICE void operator()(const group_span& span, u64 first, u32 stride) const {
    query.mark_missing(span, first, stride);
  }
};

/// Records the length of each head, for the sort that follows.
template <class Query>
struct measure_heads {
  Query query;
  u64* lengths;

  WAVESORT_DEVICE void operator()(const group_span& span, u64 /*first*/, u32 /*stride*/) const {
    lengths[span.number] = query.found(span);
  }
};

/// Copies heads from rows in the spare array to an output of shape [outer, width, `inner`], and marks the missing
/// items.
template <class Query>
struct copy_heads {
  static constexpr unsigned at_once = 4;

  Query query;
  u64 row_stride;  ///< in the spare array
  u64 inner = 1;

  WAVESORT_DEVICE void operator()(const group_span& span, u64 first, u32 stride) const {
    using job_type = decltype(query.job);
    const job_type& job = query.job;
    const u64 width = query.request.width();
    const u64 found = query.found(span);
    const u64 from = span.number * row_stride;
    const u64 to = inner == 1 ? span.number * width : span.number / inner * width * inner + span.number % inner;
    WAVESORT_NO_UNROLL
    for (; first < width; first += u64{at_once} * stride) {
      const auto for_ranks = [&](auto body) {
        unrolled<at_once>([&](unsigned i) { body(i, first + u64{i} * stride); });
      };
      // A thread issues all its loads before its first store.
      typename job_type::key keys[at_once]{};
      [[maybe_unused]] typename job_type::piece positions[at_once]{};
      for_ranks([&](unsigned i, u64 rank) {
        if (rank < found && job.wants_keys) keys[i] = job.keys.at(side::spare, from).get(rank);
        if constexpr (job_type::has_values) {
          positions[i] = copy_bits<typename job_type::piece>(~u64{0});
          if (rank < found) positions[i] = job.values.at(side::spare, from).get(rank);
        }
      });
      for_ranks([&](unsigned i, u64 rank) {
        if (rank < found && job.wants_keys) job.keys.at(side::output, to).set(rank * inner, keys[i]);
        if constexpr (job_type::has_values) {
          if (rank < width) job.values.at(side::output, to).set(rank * inner, positions[i]);
        }
      });
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
