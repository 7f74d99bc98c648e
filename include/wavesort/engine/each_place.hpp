// Gives one thread to each place of each group, for work in which no two depend on each other. A visitor is called as
// `visit(group_span, place)`.
#pragma once

#include <wavesort/engine/group_plan.hpp>
#include <wavesort/engine/group_spans.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Spans, class Visitor>
struct place_kernel {
  Spans spans;
  array_extent width;
  Visitor visit;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = visit_shape;
    struct storage {};

    static WAVESORT_DEVICE void run(const place_kernel& self, storage& /*shared*/) {
      const u64 width = self.width.count();
      const u64 places = self.spans.count.count() * width;
      for (u64 i = u64{blockIdx.x} * shape.threads + threadIdx.x; i < places; i += u64{gridDim.x} * shape.threads) {
        const u64 number = i < width ? 0 : i / width;
        const u64 place = i - number * width;
        group_span span{};
        if (self.spans.find(number, place == 0, span)) self.visit(span, place);
      }
    }
  };
};

/// Visits `width` places of every group, whatever its length.
template <class Groups, class Visitor>
void for_places(launcher& run, const char* stage, const Groups& groups, array_extent width, const Visitor& visit) {
  const auto spans = spans_of(run, groups);
  using kernel = place_kernel<std::remove_const_t<decltype(spans)>, Visitor>;
  const u64 blocks = ceil_div(spans.count.capacity * width.capacity, visit_shape.threads);
  run.launch(stage, lesser(blocks, rounds_of_visiting * run.resident_blocks<kernel>()), kernel{spans, width, visit});
}

/// A `Step` for small segments.
template <class Visitor>
struct visit_step {
  struct storage {};
  static constexpr bool needs_numbers = true;

  Visitor visit;

  WAVESORT_DEVICE void expect(u64 /*begin*/, unsigned /*last*/) const {}

  WAVESORT_DEVICE unsigned operator()(u64 origin, listed_segments segments, unsigned most, storage& /*shared*/) const {
    const unsigned bits = segments(0).length_bits();
    const unsigned count = lesser(most, larger(wave_size >> bits, 1));
    WAVESORT_NO_UNROLL
    for (unsigned slot = lane_id(); slot < count << bits; slot += wave_size) {
      const small_segment its = segments(slot >> bits);
      const unsigned place = slot & ((1U << bits) - 1);
      const u64 begin = origin + its.begin;
      if (place <= its.last) visit({segments.number_of(slot >> bits), begin, begin, u64{its.last} + 1}, place);
    }
    return count;
  }
};

template <class Visitor>
struct visit_chunks_kernel {
  long_groups groups;
  Visitor visit;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = visit_shape;
    struct storage {};

    static WAVESORT_DEVICE void run(const visit_chunks_kernel& self, storage& /*shared*/) {
      WAVESORT_NO_UNROLL
      for (unsigned kind = in_chunks - 1; kind <= in_chunks; ++kind) {
        for (u64 i = blockIdx.x; i < self.groups.pieces(kind); i += gridDim.x) {
          const group_chunk chunk = self.groups.piece(kind, i);
          const long_group& group = chunk.group;
          WAVESORT_NO_UNROLL
          for (u32 place = threadIdx.x; place < chunk.length; place += shape.threads)
            self.visit({group.number, group.begin, group.begin, group.length}, chunk.offset + place);
        }
      }
    }
  };
};

/// Visits every item of every group. A plan takes its scratch when it is made.
template <class Groups>
class item_visits {
 public:
  item_visits(scratch_layout& /*layout*/, const Groups& groups) : groups_(groups) {}

  template <class Visitor>
  void run(launcher& run, const char* stage, const Visitor& visit) const {
    detail::for_places(run, stage, groups_, groups_.length, visit);
  }

 private:
  Groups groups_;
};

template <class Begins, class Ends>
class item_visits<listed_groups<Begins, Ends>> {
 public:
  item_visits(scratch_layout& layout, const listed_groups<Begins, Ends>& groups)
      : plan_(layout, groups, {max_small_segment, {0, 0, 0, visited_chunk}, most_visited_chunks}, {max_small_segment}) {
  }

  template <class Visitor>
  void run(launcher& run, const char* stage, const Visitor& visit) const {
    plan_.run(run, visit_step<Visitor>{visit}, [&] {
      run.launch_resident(stage, plan_.most[in_chunks - 1] + plan_.most_chunks,
                          visit_chunks_kernel<Visitor>{plan_.lists, visit});
    });
  }

 private:
  group_plan<listed_groups<Begins, Ends>> plan_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
