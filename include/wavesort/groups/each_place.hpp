// Gives one thread to each place of each group, for work in which no two depend on each other. A visitor is called as
// `visit(span, place)`, with a `line_span` along an axis and otherwise a `group_span`. Neighbouring lanes get places
// that are neighbours in memory, so along an axis they get one place of neighbouring lines.
#pragma once

#include <wavesort/groups/group_plan.hpp>
#include <wavesort/groups/group_spans.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The line at [`slice`, all, `column`] of an [outer, length, inner] array.
struct line_span : group_span {
  u64 slice;
  u64 column;
  u64 inner;
};

/// Where a place of a group lies in an input, in an output that is as long, and in a dense array of `width` a group.
WAVESORT_DEVICE std::ptrdiff_t in_position(const group_span& group, u64 place) {
  return static_cast<std::ptrdiff_t>(group.in + place);
}
WAVESORT_DEVICE std::ptrdiff_t out_position(const group_span& group, u64 place) {
  return static_cast<std::ptrdiff_t>(group.out + place);
}
WAVESORT_DEVICE std::ptrdiff_t dense_position(const group_span& group, u64 width, u64 place) {
  return static_cast<std::ptrdiff_t>(group.number * width + place);
}
WAVESORT_DEVICE std::ptrdiff_t in_position(const line_span& line, u64 place) {
  return static_cast<std::ptrdiff_t>(line.in + place * line.inner);
}
WAVESORT_DEVICE std::ptrdiff_t out_position(const line_span& line, u64 place) { return in_position(line, place); }
WAVESORT_DEVICE std::ptrdiff_t dense_position(const line_span& line, u64 width, u64 place) {
  return static_cast<std::ptrdiff_t>((line.slice * width + place) * line.inner + line.column);
}

/// The lines along an axis, for `place_kernel`.
struct line_spans {
  array_extent count;  ///< of the slices
  u64 length;
  u64 inner;
};

struct digit_pair {
  u64 high;
  u64 low;
};

/// The quotient and the remainder, with at most a 32-bit division.
WAVESORT_DEVICE digit_pair split_digit(u32 number, u64 base) {
  if (number < base) return {0, number};
  const u32 high = number / static_cast<u32>(base);
  return {high, number - high * static_cast<u32>(base)};
}

/// An index into a [slices, width, inner] array, as its three coordinates. A thread moves on by adding with carries, so
/// it divides only as it starts.
struct place_index {
  u64 slice;
  u64 place;
  u64 column;

  static WAVESORT_DEVICE place_index of(u32 index, u64 width, u64 inner) {
    const digit_pair row = split_digit(index, inner);
    const digit_pair slice = split_digit(static_cast<u32>(row.high), width);
    return {slice.high, slice.low, row.low};
  }

  WAVESORT_DEVICE void add(const place_index& step, u64 width, u64 inner) {
    const bool next_place = column + step.column >= inner;
    column = column + step.column - (next_place ? inner : 0);
    place += step.place + (next_place ? 1 : 0);
    const bool next_slice = place >= width;
    place -= next_slice ? width : 0;
    slice += step.slice + (next_slice ? 1 : 0);
  }
};

/// A visitor that needs more registers than most has a `shape` of its own.
template <class Visitor>
constexpr tile_shape shape_of_visitor() {
  if constexpr (requires { Visitor::shape; }) {
    return Visitor::shape;
  } else {
    return visit_shape;
  }
}

template <class Spans, class Visitor>
struct place_kernel {
  Spans spans;
  array_extent width;
  Visitor visit;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = shape_of_visitor<Visitor>();
    struct storage {};

    static WAVESORT_DEVICE void run(const place_kernel& self, storage& /*shared*/) {
      const u64 width = self.width.count();
      if (width == 0) return;
      const u64 slices = self.spans.count.count();
      u64 inner = 1;
      if constexpr (std::same_as<Spans, line_spans>) inner = self.spans.inner;
      const auto step = place_index::of(gridDim.x * shape.threads, width, inner);
      for (auto at = place_index::of(blockIdx.x * shape.threads + threadIdx.x, width, inner); at.slice < slices;
           at.add(step, width, inner)) {
        if constexpr (std::same_as<Spans, line_spans>) {
          const u64 first = at.slice * self.spans.length * inner + at.column;
          const group_span line{at.slice * inner + at.column, first, first, self.spans.length};
          self.visit(line_span{line, at.slice, at.column, inner}, at.place);
        } else {
          group_span span{};
          if (self.spans.find(at.slice, at.place == 0, span)) self.visit(span, at.place);
        }
      }
    }
  };
};

/// Visits `width` places of every group, whatever its length.
template <class Groups, class Visitor>
void for_places(launcher& gpu, const char* stage, const Groups& groups, array_extent width, const Visitor& visit) {
  const auto spans = [&] {
    if constexpr (std::same_as<Groups, axis_lines>) {
      return line_spans{{groups.outer, {}}, groups.longest(), groups.inner};
    } else {
      return spans_of(gpu, groups);
    }
  }();
  using kernel = place_kernel<std::remove_const_t<decltype(spans)>, Visitor>;
  const u64 blocks = ceil_div(groups.most_groups() * width.capacity, shape_of_visitor<Visitor>().threads);
  gpu.launch(stage, lesser(blocks, rounds_of_visiting * gpu.resident_blocks<kernel>()), kernel{spans, width, visit});
}

/// An `Agent` for small segments.
template <class Visitor>
struct visit_agent {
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
      if (place <= its.last)
        visit(group_span{segments.number_of(slot >> bits), begin, begin, u64{its.last} + 1}, place);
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
    static constexpr tile_shape shape = shape_of_visitor<Visitor>();
    struct storage {};

    static WAVESORT_DEVICE void run(const visit_chunks_kernel& self, storage& /*shared*/) {
      WAVESORT_NO_UNROLL
      for (unsigned kind = in_chunks - 1; kind <= in_chunks; ++kind) {
        for (u64 i = blockIdx.x; i < self.groups.pieces(kind); i += gridDim.x) {
          const group_chunk chunk = self.groups.piece(kind, i);
          const long_group& group = chunk.group;
          WAVESORT_NO_UNROLL
          for (u32 place = threadIdx.x; place < chunk.length; place += shape.threads)
            self.visit(group_span{group.number, group.begin, group.begin, group.length}, chunk.offset + place);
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
  void run(launcher& gpu, const char* stage, const Visitor& visit) const {
    detail::for_places(gpu, stage, groups_, groups_.length, visit);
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
  void run(launcher& gpu, const char* stage, const Visitor& visit) const {
    plan_.run(gpu, visit_agent<Visitor>{visit}, [&] {
      gpu.launch_resident(stage, plan_.most[in_chunks - 1] + plan_.most_chunks,
                          visit_chunks_kernel<Visitor>{plan_.lists, visit});
    });
  }

 private:
  group_plan<listed_groups<Begins, Ends>> plan_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
