// Segmented scans and reductions, of rows and of segments. A block takes a *batch* of neighbouring groups, and divides
// them among its threads in strips; see scan/strips.hpp. A group that is too long for a batch is cut into *chunks*,
// which take two more launches (reduce-then-scan).
//
// No block waits for another. The order in which items are combined depends only on the shape and the wave size.
#pragma once

#include <wavesort/groups/group_plan.hpp>
#include <wavesort/groups/group_spans.hpp>
#include <wavesort/scan/lines.hpp>
#include <wavesort/scan/strips.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Job>
inline constexpr tile_shape strip_shape = group_scan_shape(sizeof(typename Job::item));

/// Makes a batch of a single group. It begins and ends with a barrier.
template <class Strips, class Job>
WAVESORT_DEVICE Strips batch_of_one(const Job& job, typename Strips::storage& shared, u64 begin, u32 length) {
  __syncthreads();
  if (threadIdx.x == 0) {
    shared.begins[0] = begin;
    shared.lengths[0] = length;
    shared.first_strips[0] = 0;
  }
  __syncthreads();
  return Strips(job, shared, 1, ceil_div(length, strip_shape<Job>.items));
}

/// Chooses how many groups a batch has.
struct batch_size {
  u64 n;                 ///< the items of all the groups
  u32 items;             ///< the target size of a batch
  unsigned spread_bits;  ///< given enough groups, there are at least about 2^spread_bits batches

  /// How many of the `count` groups make a batch of about `items`, judging by their average length.
  [[nodiscard]] WAVESORT_HOST_DEVICE unsigned groups(u64 count, unsigned threads) const {
    const float by_length = static_cast<float>(items) * static_cast<float>(count) / static_cast<float>(larger(n, 1));
    const auto limit = static_cast<unsigned>(lesser((count >> spread_bits) + 1, threads));
    return larger(static_cast<unsigned>(lesser(by_length, static_cast<float>(limit))), 1);
  }
};

/// A block scans or reduces a batch of neighbouring groups. It leaves out the groups that would take it too long, and
/// lists them for `scan_chunks_kernel`. If all the groups of a batch have only a few items, each thread takes one.
template <class Job, class Spans, class Lists, bool Reduces>
struct scan_batches_kernel {
  Job job;
  Spans spans;
  row_strides strides;
  Lists listed;
  batch_size size;
  u32 longest_kept;

  /// A flag that a reduction sets if any segment is longer than `longest_kept`.
  [[nodiscard]] WAVESORT_DEVICE u32* has_long() const { return &listed.counts->flag; }

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = strip_shape<Job>;
    using strips = strip_scan<Job, shape.threads, shape.items>;
    using counts = block_scan<u32, shape.threads>;

    struct storage {
      typename strips::storage batch;
      typename counts::storage counting[2];
    };

    /// The entry of one thread's group in the batch.
    struct entry {
      u32 length;  ///< zero for a group that is left out
      u32 first_strip;
      u32 strips;  ///< of the whole batch
    };

    static WAVESORT_DEVICE void run(const scan_batches_kernel& self, storage& shared) {
      const auto count = [&] { return self.spans.count.count(); };
      const unsigned groups_per_batch = self.size.groups(count(), shape.threads);
      for (u64 first = u64{blockIdx.x} * groups_per_batch; first < count();
           first += u64{gridDim.x} * groups_per_batch) {
        const auto groups = static_cast<unsigned>(lesser(count() - first, groups_per_batch));
        group_span own{};
        const bool is_valid = threadIdx.x < groups && self.spans.find(first + threadIdx.x, true, own);
        if (!barrier_any(is_valid && own.length > longest_walked_group)) {
          if (is_valid) scan_short_group<Job, Reduces>{self.job}(own, 0);
          continue;
        }
        const u32 total = lay_out(self, own, is_valid, shared);
        strips batch(self.job, shared.batch, groups, total);
        if constexpr (Reduces) {
          batch.reduce([&](unsigned j, const auto& sum) { write_total(self.job, first + j, sum); });
        } else {
          batch.scan(self.job.init, [&](unsigned j) { return (first + j) * (self.strides.out - self.strides.in); });
        }
      }
    }

    /// Describes the batch in shared memory, and returns its number of strips. Barriers come before and after the
    /// writes.
    static WAVESORT_DEVICE u32 lay_out(const scan_batches_kernel& self, const group_span& own, bool is_valid,
                                       storage& shared) {
      if (Reduces && is_valid && own.length == 0) write_total(self.job, own.number, {});
      const entry kept = entry_if_kept(self, own, is_valid, shared);
      if constexpr (!std::same_as<Spans, row_spans>) {
        if (is_valid && kept.length != own.length) list_group(self, own);
      }
      return store_entry(own, kept, shared);
    }

    /// Decides whether this thread's group stays in the batch. The decision depends only on the lengths of the batch's
    /// groups, so `reduce_rest_kernel` can repeat it.
    static WAVESORT_DEVICE entry entry_if_kept(const scan_batches_kernel& self, const group_span& own, bool is_valid,
                                               storage& shared) {
      const u32 length = is_valid && own.length <= self.longest_kept ? static_cast<u32>(own.length) : 0;
      if (length != 0) self.job.prefetch_at(own.in);
      entry kept = entry_of(length, shared.counting[0]);
      if constexpr (!std::same_as<Spans, row_spans>) {
        const u32 budget = self.longest_kept / shape.items;
        if (kept.strips > budget && self.listed.counts != nullptr)
          kept = entry_of(kept.first_strip > budget && length > always_kept ? 0 : length, shared.counting[1]);
      }
      return kept;
    }

    static WAVESORT_DEVICE entry entry_of(u32 length, typename counts::storage& counting) {
      u32 earlier = ceil_div(length, shape.items);
      const u32 total = counts(counting).exclusive(earlier, 0);
      return {length, earlier, total};
    }

    static WAVESORT_DEVICE u32 store_entry(const group_span& own, const entry& entered, storage& shared) {
      shared.batch.begins[threadIdx.x] = own.in;
      shared.batch.lengths[threadIdx.x] = entered.length;
      shared.batch.first_strips[threadIdx.x] = entered.first_strip;
      __syncthreads();
      return entered.strips;
    }

    static WAVESORT_DEVICE void list_group(const scan_batches_kernel& self, const group_span& group) {
      if constexpr (Lists::takes_any_overlap) {
        if (group.length > self.longest_kept) store_relaxed(self.has_long(), u32{1});
      } else {
        const u64 total = admit_items(&self.listed.counts->admitted, group.length, self.size.n);
        if (total > self.size.n) {
          self.spans.faults.report({fault::overlap, group.number, static_cast<i64>(total), self.size.n});
          return;
        }
      }
      self.listed.push_segment(group.number, group.in, group.length);
    }
  };
};

/// The groups that are cut into chunks take two launches of this kernel. The first writes the sum of each chunk. The
/// second, which `finishes`, combines those sums, and for a scan then scans each chunk from its prefix.
template <class Job, class Lists, bool Reduces>
struct scan_chunks_kernel {
  using sum = subtotal<typename Job::item>;

  Job job;
  row_strides strides;
  Lists groups;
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
        for (u64 i = blockIdx.x; i < self.groups.count(chunked_class); i += gridDim.x) {
          const long_group group = self.groups.group(chunked_class, i);
          const sum total = sum_of_chunks(self, group.first_chunk, self.groups.chunks_of(group), shared);
          if (threadIdx.x == 0) write_total(self.job, group.number, total);
        }
        return;
      }
      for (u64 i = blockIdx.x; i < self.groups.chunks(); i += gridDim.x) {
        const group_chunk chunk = self.groups.chunk(i);
        const bool is_last = chunk.offset + chunk.length >= chunk.group.length;
        if (chunk.length != 0 && (Reduces || self.finishes || !is_last)) process_chunk(self, chunk, i, shared);
      }
    }

    static WAVESORT_DEVICE void process_chunk(const scan_chunks_kernel& self, const group_chunk& chunk, u64 i,
                                              storage& shared) {
      auto batch = batch_of_one<strips>(self.job, shared.batch, chunk.group.begin + chunk.offset, chunk.length);
      if (Reduces || !self.finishes) {
        batch.reduce([&](unsigned /*j*/, const sum& total) { self.sums[i] = total.bits; });
      } else if constexpr (!Reduces) {
        const sum before = sum_of_chunks(self, chunk.group.first_chunk, i - chunk.group.first_chunk, shared);
        batch.scan(self.job.combine(self.job.init, before),
                   [shift = self.strides.out_begin(chunk.group) - chunk.group.begin](unsigned /*j*/) { return shift; });
      }
    }

    static WAVESORT_DEVICE sum sum_of_chunks(const scan_chunks_kernel& self, u64 first, u64 count, storage& shared) {
      const auto per_thread = static_cast<unsigned>(ceil_div(count, shape.threads));
      sum own{};
      for (unsigned i = threadIdx.x * per_thread; i < lesser<u64>((threadIdx.x + 1) * per_thread, count); ++i) {
        own = self.job.combine(own, {self.sums[first + i], 1});
      }
      __syncthreads();
      return sum_scan(shared.summing).inclusive(own, self.job.combine);
    }
  };
};

/// Replaces the kernel `Chunks` in a reduction of segments. Segments may overlap so much that the list cannot hold all
/// those that `Batches` left out. The first launch of this kernel then finds them again and reduces them.
template <class Batches, class Chunks>
struct reduce_rest_kernel {
  Batches batches;
  Chunks chunks;

  template <gpu_family Family>
  struct on {
    using batch_body = typename Batches::template on<Family>;
    using chunk_body = typename Chunks::template on<Family>;
    using strips = typename batch_body::strips;
    using sum = typename Chunks::sum;
    static constexpr tile_shape shape = batch_body::shape;

    union storage {
      typename batch_body::storage of_batches;
      typename chunk_body::storage of_chunks;
    };

    static WAVESORT_DEVICE void run(const reduce_rest_kernel& self, storage& shared) {
      if (self.chunks.groups.holds_all(chunked_class)) {
        chunk_body::run(self.chunks, shared.of_chunks);
      } else if (!self.chunks.finishes) {
        reduce_short(self.batches, shared.of_batches);
        if (*self.batches.has_long() != 0) reduce_long(self, shared.of_batches);
      }
    }

    /// Reduces the segments that were left out but are short enough for a batch. A task is a part of a batch, so that
    /// even a few batches fill the GPU.
    static WAVESORT_DEVICE void reduce_short(const Batches& self, typename batch_body::storage& shared) {
      const auto count = [&] { return self.spans.count.count(); };
      const unsigned groups_per_batch = self.size.groups(count(), shape.threads);
      const unsigned part_bits = lesser(excess(bit_length(scan_pieces * groups_per_batch), bit_length(count())),
                                        bit_length(groups_per_batch) - 1);
      for (u64 task = blockIdx.x; (task >> part_bits) * groups_per_batch < count(); task += gridDim.x) {
        const u64 first = (task >> part_bits) * groups_per_batch;
        const auto groups = static_cast<unsigned>(lesser(count() - first, groups_per_batch));
        const unsigned thread = opaque(threadIdx.x);
        group_span own{};
        const bool is_valid = thread < groups && self.spans.find(first + thread, false, own);
        const bool is_kept = batch_body::entry_if_kept(self, own, is_valid, shared).length == own.length;
        const bool is_in_part = (thread << part_bits) / groups == (task & ((1U << part_bits) - 1));
        const bool is_taken = is_valid && !is_kept && is_in_part && own.length <= self.longest_kept;
        __syncthreads();
        const auto entry = batch_body::entry_of(is_taken ? static_cast<u32>(own.length) : 0, shared.counting[0]);
        strips(self.job, shared.batch, groups, batch_body::store_entry(own, entry, shared))
            .reduce([&](unsigned j, const sum& total) { write_total(self.job, first + j, total); });
      }
    }

    /// Reduces the longer segments. A block takes one piece by piece, with the running sum in its own entry of `sums`.
    static WAVESORT_DEVICE void reduce_long(const reduce_rest_kernel& self, typename batch_body::storage& shared) {
      const auto& job = self.batches.job;
      const u32 piece = self.batches.longest_kept;
      const auto& offsets = self.batches.spans.offsets;  // read again for each piece, to save registers
      for (u64 number = blockIdx.x; number < offsets.count.count(); number += gridDim.x) {
        if (offsets.length_of(number) <= piece) continue;
        WAVESORT_NO_UNROLL
        for (u32 i = 0; u64{i} * piece < offsets.length_of(number); ++i) {
          const u64 done = u64{i} * piece;
          batch_of_one<strips>(job, shared.batch, static_cast<u64>(offsets[number].begin) + done,
                               static_cast<u32>(lesser(offsets.length_of(number) - done, piece)))
              .reduce([&](unsigned /*j*/, const sum& total) {
                auto& so_far = self.chunks.sums[blockIdx.x];
                so_far = i == 0 ? total.bits : job.combine({so_far, 1}, total).bits;
              });
        }
        __syncthreads();
        if (threadIdx.x == 0) write_total(job, number, {self.chunks.sums[blockIdx.x], 1});
      }
    }
  };
};

/// The plan. Its constructor takes its scratch, and `run` launches its kernels.
template <class T, class Groups, bool Reduces>
class group_scan {
  static constexpr bool is_regular = std::derived_from<Groups, regular_groups>;
  static constexpr bool may_overlap = Reduces && !is_regular;
  static constexpr tile_shape shape = group_scan_shape(sizeof(T));
  static constexpr u64 round_items = capacity_of(shape);
  using lists = std::conditional_t<may_overlap, overlapping_groups, long_groups>;

 public:
  group_scan(scratch_layout& layout, const Groups& groups) : groups_(groups) {
    if (groups.longest() > chunks_kept * round_items) max_chunked_groups_ = max_groups_over(groups, always_kept);
    const chunking chunks(groups.items(), round_items, scan_pieces, max_chunked_groups_);
    listed_.chunk_length = chunks.length;
    max_chunks_ = chunks.max_chunks;
    sums_ = layout.take<bits_of<T>>(max_chunks_);
    if constexpr (is_regular) {
      listed_.take_rows(groups.count, groups.length, groups.in_stride, chunked_class);
      max_chunked_groups_ = groups.longest() > longest_kept() ? groups.count : 0;
    } else if (max_chunked_groups_ != 0) {
      listed_.counts = layout.take<group_counts>(1);
      listed_.take_lists(layout, {0, 0, 0, 0, max_chunked_groups_}, max_chunks_);
      if constexpr (may_overlap)
        listed_.limit_chunks(max_chunks_, groups.longest(), longest_piece(plan_settings{}.reach));
    }
  }

  template <class Job>
  void run(launcher& gpu, const Job& job) const {
    const auto spans = spans_of(gpu, groups_);
    // Without lists, a block must reduce its whole batch however much the segments overlap. Many small batches then
    // spread that work.
    const batch_size size{groups_.items(),
                          static_cast<u32>(lesser(listed_.chunk_length, max_batch_rounds * round_items)),
                          may_overlap && max_chunked_groups_ == 0 ? batch_spread_bits : 0};
    const scan_batches_kernel<Job, std::remove_const_t<decltype(spans)>, lists, Reduces> batches{
        job, spans, row_strides(groups_), listed_, size, longest_kept()};
    if (!is_regular && max_chunked_groups_ != 0) gpu.zero(listed_.counts);
    if (!is_regular || max_chunked_groups_ == 0) finish_batches(gpu, batches);
    if (max_chunked_groups_ == 0) return;
    const auto chunk_kernel = [&](bool finishes) {
      using chunks = scan_chunks_kernel<Job, lists, Reduces>;
      const chunks cut{job, row_strides(groups_), listed_, sums_, finishes};
      if constexpr (may_overlap) {
        return reduce_rest_kernel<std::remove_const_t<decltype(batches)>, chunks>{batches, cut};
      } else {
        return cut;
      }
    };
    const u64 blocks = is_regular ? max_chunked_groups_ * listed_.chunks_per_row
                                  : lesser(max_chunks_, gpu.resident_blocks<decltype(chunk_kernel(false))>());
    gpu.launch("sum chunks", blocks, chunk_kernel(false));
    gpu.launch("finish chunks", Reduces ? lesser(max_chunked_groups_, gpu.multiprocessors()) : blocks,
               chunk_kernel(true));
  }

 private:
  /// The length of the longest group that a batch may keep. It is capped so that a batch's strips can be counted in 32
  /// bits.
  [[nodiscard]] u32 longest_kept() const {
    return static_cast<u32>(lesser(chunks_kept * listed_.chunk_length, ~u32{0} / shape.threads));
  }

  template <class Kernel>
  void finish_batches(launcher& gpu, const Kernel& batches) const {
    const u64 count = groups_.max_groups();
    u64 blocks = ceil_div(count, batches.size.groups(count, shape.threads));
    const u64 resident = gpu.resident_blocks<Kernel>();
    if (batches.spans.count.is_on_device()) blocks = lesser(blocks, rounds_of_classifying * resident);
    // If the batches only just outnumber the resident blocks, the last few would run on a nearly idle GPU. Each block
    // takes two batches instead.
    if (blocks > resident && blocks < resident + gpu.multiprocessors()) blocks = ceil_div(blocks, 2);
    gpu.launch(Reduces ? "reduce" : "scan", blocks, batches);
  }

  Groups groups_;
  lists listed_;
  u64 max_chunked_groups_ = 0;
  u64 max_chunks_ = 0;
  bits_of<T>* sums_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
