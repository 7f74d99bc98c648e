// The scans and reductions of many groups. No block waits for another, and the order of combination depends only on the
// shape and the wave size.
#pragma once

#include <wavesort/engine/group_spans.hpp>
#include <wavesort/scan/strips.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Job>
inline constexpr tile_shape strip_shape = group_scan_shape(sizeof(typename Job::item));

/// Writes a reduction's result for a group whose items combine to `sum`.
template <class Job>
WAVESORT_DEVICE void write_total(const Job& job, u64 number, const subtotal<typename Job::item>& sum) {
  job.write(static_cast<std::ptrdiff_t>(number), copy_bits<typename Job::item>(job.combine(job.init, sum).bits));
}

/// How many of `count` groups make a batch of about `items`, if all have n.
WAVESORT_HOST_DEVICE unsigned groups_a_batch(u64 n, u64 count, u32 items, unsigned most) {
  const float fitting = static_cast<float>(items) * static_cast<float>(count) / static_cast<float>(larger(n, 1));
  return larger(static_cast<unsigned>(lesser(fitting, static_cast<float>(most))), 1);
}

/// A block finishes a batch of neighbouring groups, but lists those that would hold it up.
template <class Job, class Spans, bool Reduces>
struct scan_batches_kernel {
  Job job;
  Spans spans;
  row_strides strides;
  long_groups listed;
  u64 n;
  u32 batch_items;
  u32 longest_kept;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = strip_shape<Job>;
    using strips = strip_scan<Job, shape.threads, shape.items>;
    using counts = block_scan<u32, shape.threads>;

    struct storage {
      typename strips::storage batch;
      typename counts::storage counting[2];
    };

    static WAVESORT_DEVICE void run(const scan_batches_kernel& self, storage& shared) {
      const auto count = [&] { return self.spans.count.count(); };
      const unsigned most = groups_a_batch(self.n, count(), self.batch_items, shape.threads);
      for (u64 first = u64{blockIdx.x} * most; first < count(); first += u64{gridDim.x} * most) {
        const auto groups = static_cast<unsigned>(lesser(count() - first, most));
        const u32 total = lay_out(self, first, groups, shared);
        strips batch(self.job, shared.batch, groups, total);
        if constexpr (Reduces) {
          batch.reduce([&](unsigned j, const auto& sum) { write_total(self.job, first + j, sum); });
        } else {
          batch.scan(self.job.init, [&](unsigned j) { return (first + j) * (self.strides.out - self.strides.in); });
        }
      }
    }

    /// Returns how many strips the batch has. It begins and ends with a barrier.
    static WAVESORT_DEVICE u32 lay_out(const scan_batches_kernel& self, u64 first, unsigned groups, storage& shared) {
      group_span own{};
      const bool is_valid = threadIdx.x < groups && self.spans.find(first + threadIdx.x, true, own);
      if (Reduces && is_valid && own.length == 0) write_total(self.job, own.number, {});
      u32 length = is_valid && own.length <= self.longest_kept ? static_cast<u32>(own.length) : 0;
      if (length != 0) self.job.expect(own.in);
      u32 earlier = ceil_div(length, shape.items);
      u32 total = counts(shared.counting[0]).exclusive(earlier, 0);
      if constexpr (!std::same_as<Spans, row_spans>) {
        const u32 budget = self.longest_kept / shape.items;
        if (total > budget && self.listed.counts != nullptr) {
          if (earlier > budget && length > always_kept) length = 0;
          earlier = ceil_div(length, shape.items);
          total = counts(shared.counting[1]).exclusive(earlier, 0);
        }
        if (is_valid && length != own.length) list(self, own);
      }
      shared.batch.begins[threadIdx.x] = own.in;
      shared.batch.lengths[threadIdx.x] = length;
      shared.batch.first_strips[threadIdx.x] = earlier;
      __syncthreads();
      return total;
    }

    static WAVESORT_DEVICE void list(const scan_batches_kernel& self, const group_span& group) {
      const u64 total = admit_items(&self.listed.counts->admitted, group.length, self.n);
      if (total <= self.n) {
        self.listed.push_segment(group.number, group.in, group.length);
      } else {
        self.spans.faults.report({fault::overlap, group.number, static_cast<i64>(total), self.n});
      }
    }
  };
};

/// The groups that are cut take two launches: one that leaves each chunk's sum, and one that goes on from those.
template <class Job, bool Reduces>
struct scan_chunks_kernel {
  using sum = subtotal<typename Job::item>;

  Job job;
  row_strides strides;
  long_groups groups;
  bits_of<typename Job::item>* sums;
  bool finishes;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = strip_shape<Job>;
    using strips = strip_scan<Job, shape.threads, shape.items>;
    using sum_scan = block_scan<sum, shape.threads>;

    struct storage {
      typename strips::storage batch;
      typename sum_scan::storage summing;
    };

    static WAVESORT_DEVICE void run(const scan_chunks_kernel& self, storage& shared) {
      if (Reduces && self.finishes) {
        for (u64 i = blockIdx.x; i < self.groups.count(in_chunks); i += gridDim.x) {
          const long_group group = self.groups.group(in_chunks, i);
          const sum total = sum_of_chunks(self, group.first_chunk, self.groups.chunks_of(group), shared);
          if (threadIdx.x == 0) write_total(self.job, group.number, total);
        }
        return;
      }
      for (u64 i = blockIdx.x; i < self.groups.chunks(); i += gridDim.x) {
        const group_chunk chunk = self.groups.chunk(i);
        const bool is_last = chunk.offset + chunk.length >= chunk.group.length;
        if (chunk.length != 0 && (Reduces || self.finishes || !is_last)) take(self, chunk, i, shared);
      }
    }

    static WAVESORT_DEVICE void take(const scan_chunks_kernel& self, const group_chunk& chunk, u64 i, storage& shared) {
      __syncthreads();
      if (threadIdx.x == 0) {
        shared.batch.begins[0] = chunk.group.begin + chunk.offset;
        shared.batch.lengths[0] = chunk.length;
        shared.batch.first_strips[0] = 0;
      }
      __syncthreads();
      strips batch(self.job, shared.batch, 1, ceil_div(chunk.length, shape.items));
      if (Reduces || !self.finishes) {
        batch.reduce([&](unsigned /*j*/, const sum& total) { self.sums[i] = total.bits; });
      } else if constexpr (!Reduces) {
        const sum before = sum_of_chunks(self, chunk.group.first_chunk, i - chunk.group.first_chunk, shared);
        batch.scan(self.job.combine(self.job.init, before),
                   [shift = self.strides.out_begin(chunk.group) - chunk.group.begin](unsigned /*j*/) { return shift; });
      }
    }

    static WAVESORT_DEVICE sum sum_of_chunks(const scan_chunks_kernel& self, u64 first, u64 count, storage& shared) {
      const auto each = static_cast<unsigned>(ceil_div(count, shape.threads));
      sum own{};
      for (unsigned i = threadIdx.x * each; i < lesser<u64>((threadIdx.x + 1) * each, count); ++i) {
        own = self.job.combine(own, {self.sums[first + i], 1});
      }
      __syncthreads();
      return sum_scan(shared.summing).inclusive(own, self.job.combine);
    }
  };
};

/// A plan takes its scratch when it is made, and `run` then launches its kernels.
template <class T, class Groups, bool Reduces>
class group_scan {
  static constexpr bool is_regular = std::derived_from<Groups, regular_groups>;
  static constexpr tile_shape shape = group_scan_shape(sizeof(T));
  static constexpr u64 round = capacity_of(shape);

 public:
  group_scan(scratch_layout& layout, const Groups& groups) : groups_(groups) {
    const u64 n = groups.items();
    listed_.chunk_length = larger(ceil_div(n, scan_pieces * round), 1) * round;
    if (groups.longest() > chunks_kept * round) {
      most_cut_ = lesser(groups.most_groups(), n / (is_regular ? chunks_kept * round : always_kept + 1));
      most_chunks_ = lesser(n / round, scan_pieces) + most_cut_;
    }
    sums_ = layout.take<bits_of<T>>(most_chunks_);
    if constexpr (is_regular) {
      listed_.take_rows(groups.count, groups.length, groups.in_stride, in_chunks);
      most_cut_ = groups.longest() > longest_kept() ? groups.count : 0;
    } else if (most_cut_ != 0) {
      listed_.counts = layout.take<group_counts>(1);
      listed_.take_lists(layout, {0, 0, 0, 0, most_cut_}, most_chunks_);
    }
  }

  template <class Job>
  void run(launcher& run, const Job& job) const {
    if (!is_regular && most_cut_ != 0) run.zero(listed_.counts);
    if (!is_regular || most_cut_ == 0) finish_batches(run, job);
    if (most_cut_ == 0) return;
    using kernel = scan_chunks_kernel<Job, Reduces>;
    const u64 chunks =
        is_regular ? most_cut_ * listed_.chunks_a_row : lesser(most_chunks_, run.resident_blocks<kernel>());
    run.launch("sum chunks", chunks, kernel{job, row_strides(groups_), listed_, sums_, false});
    run.launch("finish chunks", Reduces ? lesser(most_cut_, run.multiprocessors()) : chunks,
               kernel{job, row_strides(groups_), listed_, sums_, true});
  }

 private:
  /// A batch's strips are counted in 32 bits.
  [[nodiscard]] u32 longest_kept() const {
    return static_cast<u32>(lesser(chunks_kept * listed_.chunk_length, ~u32{0} / shape.threads));
  }

  template <class Job>
  void finish_batches(launcher& run, const Job& job) const {
    const auto spans = spans_of(run, groups_);
    using kernel = scan_batches_kernel<Job, std::remove_const_t<decltype(spans)>, Reduces>;
    const u64 n = groups_.items();
    const u64 count = groups_.most_groups();
    const auto items = static_cast<u32>(lesser(listed_.chunk_length, most_batch_rounds * round));
    u64 blocks = ceil_div(count, groups_a_batch(n, count, items, shape.threads));
    const u64 resident = run.resident_blocks<kernel>();
    if (spans.count.is_on_device()) blocks = lesser(blocks, rounds_of_classifying * resident);
    // A few long batches left over for a second round would have the GPU to themselves.
    if (blocks > resident && blocks < resident + run.multiprocessors()) blocks = ceil_div(blocks, 2);
    run.launch(Reduces ? "reduce" : "scan", blocks,
               kernel{job, spans, row_strides(groups_), listed_, n, items, longest_kept()});
  }

  Groups groups_;
  long_groups listed_;
  u64 most_cut_ = 0;
  u64 most_chunks_ = 0;
  bits_of<T>* sums_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
