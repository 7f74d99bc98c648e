// Work on a selection's output that the selecting kernels do not do themselves.
#pragma once

#include <wavesort/groups/group_spans.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Calls `visit(span, first, step)` for every group, from as many threads as suit `width` places. Each takes every
/// `step`-th place from its own `first`. A bad segment is empty.
template <class Spans, class Visitor>
struct output_kernel {
  static constexpr unsigned places_per_thread = 4;

  Spans spans;
  u64 width;
  Visitor visit;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape{256, places_per_thread, 6};
    struct storage {};

    static WAVESORT_DEVICE void run(const output_kernel& self, storage& /*shared*/) {
      // Threads stand in a grid of groups and places, which spares them a division.
      const unsigned across_bits =
          lesser(bit_length((self.width - 1) / shape.items), bit_length(gridDim.x * shape.threads) - 1);
      const u64 thread = u64{blockIdx.x} * shape.threads + threadIdx.x;
      const u64 down = u64{gridDim.x} * shape.threads >> across_bits;
      if (thread >> across_bits >= down) return;
      for (u64 group = thread >> across_bits; group < self.spans.count.count(); group += down) {
        group_span span{};
        if (!self.spans.find(group, false, span)) span.length = 0;
        self.visit(span, thread & low_bits<u64>(across_bits), 1U << across_bits);
      }
    }
  };
};

template <class Spans, class Visitor>
void visit_output(launcher& gpu, const char* stage, const Spans& spans, u64 width, const Visitor& visit) {
  using kernel = output_kernel<Spans, Visitor>;
  const u64 threads = spans.count.capacity * std::bit_ceil(ceil_div(width, kernel::places_per_thread));
  gpu.launch(stage, ceil_div(threads, gpu.shape_of<kernel>().threads), kernel{spans, width, visit});
}

template <class Query>
struct mark_missing {
  Query query;

  WAVESORT_DEVICE void operator()(const group_span& span, u64 first, u32 step) const {
    query.mark_missing(span, first, step);
  }
};

/// Says how long each head is, for the sort that follows.
template <class Query>
struct measure_heads {
  Query query;
  u64* lengths;

  WAVESORT_DEVICE void operator()(const group_span& span, u64 /*first*/, u32 /*step*/) const {
    lengths[span.number] = query.found(span);
  }
};

/// Copies heads from rows in the spare array to an output of the shape [outer, width, `inner`], and marks the rest.
template <class Query>
struct copy_heads {
  static constexpr unsigned at_once = 4;

  Query query;
  u64 stride;  ///< in the spare array
  u64 inner = 1;

  WAVESORT_DEVICE void operator()(const group_span& span, u64 first, u32 step) const {
    using job_type = decltype(query.job);
    const job_type& job = query.job;
    const u64 width = query.asked.width();
    const u64 found = query.found(span);
    const u64 from = span.number * stride;
    const u64 to = inner == 1 ? span.number * width : span.number / inner * width * inner + span.number % inner;
    WAVESORT_NO_UNROLL
    for (; first < width; first += u64{at_once} * step) {
      const auto for_places = [&](auto body) {
        unrolled<at_once>([&](unsigned i) { body(i, first + u64{i} * step); });
      };
      // All of a thread's loads are on their way before its first store.
      typename job_type::key keys[at_once]{};
      [[maybe_unused]] typename job_type::piece positions[at_once]{};
      for_places([&](unsigned i, u64 place) {
        if (place < found && job.wants_keys) keys[i] = job.keys.at(side::spare, from).get(place);
        if constexpr (job_type::has_values) {
          positions[i] = copy_bits<typename job_type::piece>(~u64{0});
          if (place < found) positions[i] = job.values.at(side::spare, from).get(place);
        }
      });
      for_places([&](unsigned i, u64 place) {
        if (place < found && job.wants_keys) job.keys.at(side::output, to).set(place * inner, keys[i]);
        if constexpr (job_type::has_values) {
          if (place < width) job.values.at(side::output, to).set(place * inner, positions[i]);
        }
      });
    }
  }
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
