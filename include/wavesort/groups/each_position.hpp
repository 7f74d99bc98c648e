// A parallel for-each over every position of every group. A *visitor* is called as `visit(span, position)`, with a
// `line_span` along an axis and a `group_span` otherwise. Neighbouring lanes get neighbouring addresses, so along an
// axis they get the same position in neighbouring lines.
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

/// The index of a group's `position` in an input, in an output of the same length, and in a dense array with `width`
/// items per group.
WAVESORT_DEVICE std::ptrdiff_t in_position(const group_span& group, u64 position) {
  return static_cast<std::ptrdiff_t>(group.in + position);
}
WAVESORT_DEVICE std::ptrdiff_t out_position(const group_span& group, u64 position) {
  return static_cast<std::ptrdiff_t>(group.out + position);
}
WAVESORT_DEVICE std::ptrdiff_t dense_position(const group_span& group, u64 width, u64 position) {
  return static_cast<std::ptrdiff_t>(group.number * width + position);
}
WAVESORT_DEVICE std::ptrdiff_t in_position(const line_span& line, u64 position) {
  return static_cast<std::ptrdiff_t>(line.in + position * line.inner);
}
WAVESORT_DEVICE std::ptrdiff_t out_position(const line_span& line, u64 position) { return in_position(line, position); }
WAVESORT_DEVICE std::ptrdiff_t dense_position(const line_span& line, u64 width, u64 position) {
  return static_cast<std::ptrdiff_t>((line.slice * width + position) * line.inner + line.column);
}

/// The lines along an axis, for `position_kernel`.
struct line_spans {
  array_extent count;  ///< of the slices
  u64 length;
  u64 inner;
};

struct division {
  u64 quotient;
  u64 remainder;
};

/// The quotient and the remainder, with at most a 32-bit division.
WAVESORT_DEVICE division divide(u32 number, u64 base) {
  if (number < base) return {0, number};
  const u32 quotient = number / static_cast<u32>(base);
  return {quotient, number - quotient * static_cast<u32>(base)};
}

/// An index into a [slices, width, inner] array, as its three coordinates. A thread advances by adding the grid's
/// stride with carries, so it divides only once, when it starts.
struct coordinates {
  u64 slice;
  u64 position;
  u64 column;

  static WAVESORT_DEVICE coordinates of(u32 index, u64 width, u64 inner) {
    const division row = divide(index, inner);
    const division slice = divide(static_cast<u32>(row.quotient), width);
    return {slice.quotient, slice.remainder, row.remainder};
  }

  WAVESORT_DEVICE void add(const coordinates& stride, u64 width, u64 inner) {
    const bool next_position = column + stride.column >= inner;
    column = column + stride.column - (next_position ? inner : 0);
    position += stride.position + (next_position ? 1 : 0);
    const bool next_slice = position >= width;
    position -= next_slice ? width : 0;
    slice += stride.slice + (next_slice ? 1 : 0);
  }
};

/// A visitor that needs more registers than most has a `shape` of its own.
template <class Visitor>
concept has_own_shape = requires { Visitor::shape; };

template <class Visitor>
constexpr tile_shape shape_of_visitor() {
  if constexpr (has_own_shape<Visitor>) {
    return Visitor::shape;
  } else {
    return visit_shape;
  }
}

template <class Spans, class Visitor>
struct position_kernel {
  Spans spans;
  array_extent width;
  Visitor visit;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = shape_of_visitor<Visitor>();
    struct storage {};

    static WAVESORT_DEVICE void run(const position_kernel& self, storage& /*shared*/) {
      const u64 width = self.width.count();
      const u64 slices = self.spans.count.count();
      u64 inner = 1;
      if constexpr (std::same_as<Spans, line_spans>) inner = self.spans.inner;
      if (blockIdx.x * shape.threads >= slices * width * inner) return;
      const auto stride = coordinates::of(gridDim.x * shape.threads, width, inner);
      for (auto at = coordinates::of(blockIdx.x * shape.threads + threadIdx.x, width, inner); at.slice < slices;
           at.add(stride, width, inner)) {
        if constexpr (std::same_as<Spans, line_spans>) {
          const u64 first = at.slice * self.spans.length * inner + at.column;
          const group_span line{at.slice * inner + at.column, first, first, self.spans.length};
          self.visit(line_span{line, at.slice, at.column, inner}, at.position);
        } else {
          group_span span{};
          if (self.spans.find(at.slice, at.position == 0, span)) self.visit(span, at.position);
        }
      }
    }
  };
};

/// Visits positions [0, width) of every group, whatever its length.
template <class Groups, class Visitor>
void for_each_position(launcher& gpu, const char* stage, const Groups& groups, array_extent width,
                       const Visitor& visit) {
  const auto spans = [&] {
    if constexpr (std::same_as<Groups, axis_lines>) {
      return line_spans{{groups.outer, {}}, groups.longest(), groups.inner};
    } else {
      return spans_of(gpu, groups);
    }
  }();
  using kernel = position_kernel<std::remove_const_t<decltype(spans)>, Visitor>;
  const u64 blocks = ceil_div(groups.max_groups() * width.capacity, shape_of_visitor<Visitor>().threads);
  const unsigned rounds = width.is_on_device() ? rounds_of_visiting_any_width : rounds_of_visiting;
  gpu.launch(stage, lesser(blocks, rounds * gpu.resident_blocks<kernel>()), kernel{spans, width, visit});
}

/// The agent for small segments (groups/classify.hpp).
template <class Visitor>
struct visit_agent {
  struct storage {};
  static constexpr bool needs_numbers = true;

  Visitor visit;

  WAVESORT_DEVICE void prefetch_at(u64 /*begin*/, unsigned /*last*/) const {}

  WAVESORT_DEVICE unsigned operator()(u64 origin, listed_segments segments, unsigned offered,
                                      storage& /*shared*/) const {
    const unsigned bits = segments(0).length_bits();
    const unsigned count = lesser(offered, larger(wave_size >> bits, 1));
    WAVESORT_NO_UNROLL
    for (unsigned slot = lane_id(); slot < count << bits; slot += wave_size) {
      const small_segment segment = segments(slot >> bits);
      const unsigned position = slot & ((1U << bits) - 1);
      const u64 begin = origin + segment.begin;
      if (position <= segment.last)
        visit(group_span{segments.number_of(slot >> bits), begin, begin, u64{segment.last} + 1}, position);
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
      for (unsigned size_class = chunked_class - 1; size_class <= chunked_class; ++size_class) {
        for (u64 i = blockIdx.x; i < self.groups.pieces(size_class); i += gridDim.x) {
          const group_chunk chunk = self.groups.piece(size_class, i);
          const long_group& group = chunk.group;
          WAVESORT_NO_UNROLL
          for (u32 position = threadIdx.x; position < chunk.length; position += shape.threads)
            self.visit(group_span{group.number, group.begin, group.begin, group.length}, chunk.offset + position);
        }
      }
    }
  };
};

/// Visits every item of every group. The constructor takes scratch, which only segments need.
template <class Groups>
class item_visits {
 public:
  item_visits(scratch_layout& /*layout*/, const Groups& groups) : groups_(groups) {}

  template <class Visitor>
  void run(launcher& gpu, const char* stage, const Visitor& visit) const {
    detail::for_each_position(gpu, stage, groups_, groups_.length, visit);
  }

 private:
  Groups groups_;
};

template <class Begins, class Ends>
class item_visits<listed_groups<Begins, Ends>> {
 public:
  item_visits(scratch_layout& layout, const listed_groups<Begins, Ends>& groups)
      : plan_(layout, groups, {max_small_segment, {0, 0, 0, visited_chunk}, max_visited_chunks}, {max_small_segment}) {}

  template <class Visitor>
  void run(launcher& gpu, const char* stage, const Visitor& visit) const {
    plan_.run(gpu, visit_agent<Visitor>{visit}, [&] {
      gpu.launch_resident(stage, plan_.max_groups[chunked_class - 1] + plan_.max_chunks,
                          visit_chunks_kernel<Visitor>{plan_.lists, visit});
    });
  }

 private:
  group_plan<listed_groups<Begins, Ends>> plan_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
