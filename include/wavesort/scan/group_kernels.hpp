// The scans and reductions of many groups. No block waits for another, and the order of combination depends only on the
// shape and the wave size.
#pragma once

#include <wavesort/engine/group_plan.hpp>
#include <wavesort/engine/wave_slots.hpp>
#include <wavesort/scan/strips.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// Writes a reduction's result for a group whose items combine to `sum`.
template <class Job>
WAVESORT_DEVICE void write_total(const Job& job, u64 number, const subtotal<typename Job::item>& sum) {
  job.write(static_cast<std::ptrdiff_t>(number), copy_bits<typename Job::item>(job.combine(job.init, sum).bits));
}

/// The `Step` for small groups.
template <class Job, bool Reduces>
struct wave_scan_step {
  using item = typename Job::item;
  static constexpr unsigned lane_items = small_scan_items(sizeof(item));
  static constexpr bool needs_numbers = Reduces;
  using strips = wave_strips<Job, wave_sort_shape.threads, lane_items>;
  using storage = typename strips::storage;

  Job job;
  row_strides strides;

  WAVESORT_DEVICE void expect([[maybe_unused]] u64 begin, unsigned /*last*/) const {
    if constexpr (std::is_pointer_v<decltype(job.input)>) prefetch(job.input + begin);
  }

  WAVESORT_DEVICE void finish_empty(u64 number) const
    requires Reduces
  {
    write_total(job, number, {});
  }

  template <class GroupAt>
  WAVESORT_DEVICE unsigned operator()(u64 origin, GroupAt groups, unsigned most, storage& shared) const {
    const wave_slots<lane_items, GroupAt> slots(groups, most);
    strips staged(job, shared);
    const auto in = static_cast<std::ptrdiff_t>(origin * strides.in);
    bits_of<item> loaded[lane_items]{};
    slots.for_striped([&](unsigned i, slot_place at) {
      loaded[i] = copy_bits<bits_of<item>>(job.read(in + (at.in_begin + at.place)));
    });
    wave_barrier();
    unrolled<lane_items>([&](unsigned i) { staged[i * wave_size + lane_id()] = loaded[i]; });
    const unsigned held = excess(slots.own_length(), slots.own_place());
    const bits_of<item> through = staged.sum_through(held, 1U << slots.lane_bits);
    if constexpr (Reduces) {
      if (held - 1 < lane_items) write_total(job, groups.number_of(origin, slots.own_group()), {through, 1});
    } else {
      staged.scan(held, 1U << slots.lane_bits, through, job.init);
      const auto out = static_cast<std::ptrdiff_t>(origin * strides.out);
      slots.for_striped([&](unsigned /*i*/, slot_place at) {
        job.write(out + (at.out_begin + at.place), copy_bits<item>(staged[at.slot]));
      });
    }
    return slots.count;
  }
};

enum class chunk_step : u8 {
  sum,     ///< leaves each chunk's sum
  finish,  ///< goes on from those
};

/// A wave takes each group of the first class. A block takes each longer one, and each chunk.
template <class Job, bool Reduces>
struct long_scan_kernel {
  using item = typename Job::item;
  using bits = bits_of<item>;
  using sum = subtotal<item>;

  Job job;
  row_strides strides;
  long_groups groups;
  bits* sums;  ///< of the chunks
  chunk_step step;

  template <gpu_family>
  struct on {
    static constexpr tile_shape shape = group_scan_shape(sizeof(item));
    static constexpr unsigned waves = shape.threads / wave_size;
    static constexpr unsigned wave_tile = wave_size * shape.items;
    using strips = wave_strips<Job, shape.threads, shape.items>;

    struct storage {
      typename strips::storage staged;
      bits totals[2][shape.threads / min_wave_size];  ///< of the waves, used in turn
    };

    /// The threads that share a piece of work: one wave, or the whole block.
    struct team {
      const long_scan_kernel& self;
      storage& shared;
      unsigned size;  ///< in waves
      unsigned member;
      unsigned turn = 0;

      [[nodiscard]] WAVESORT_DEVICE bool is_first_thread() const { return member == 0 && lane_id() == 0; }

      /// Combines `read(i)` for each `i` below `length` onto `carry`. With `out`, it also writes their scan from there.
      template <class Read, class Out = std::nullptr_t>
      WAVESORT_DEVICE sum walk(Read read, u32 length, sum carry, [[maybe_unused]] Out out = nullptr) {
        WAVESORT_NO_UNROLL
        for (u32 tile = 0; tile < length; tile += size * wave_tile) {
          const u32 first = tile + member * wave_tile;
          const unsigned count = lesser(excess(length, first), wave_tile);
          strips staged(self.job, shared.staged);
          bits loaded[shape.items]{};
          for_striped(count, [&](unsigned i, unsigned slot) { loaded[i] = read(std::ptrdiff_t{first} + slot); });
          wave_barrier();
          unrolled<shape.items>([&](unsigned i) { staged[i * wave_size + lane_id()] = loaded[i]; });
          const unsigned held = excess(count, lane_id() * shape.items);
          const bits through = staged.sum_through(held, wave_size);
          [[maybe_unused]] const sum start =
              pass_on(carry, item_from<wave_size>(through, excess(count, 1) / shape.items), length - tile);
          if constexpr (!std::is_null_pointer_v<Out>) {
            staged.scan(held, wave_size, through, start);
            for_striped(count, [&](unsigned /*i*/, unsigned slot) {
              self.job.write(out + first + slot, copy_bits<item>(staged[slot]));
            });
          }
        }
        return carry;
      }

      /// Adds the tile of the `left` items to `carry`, and returns what comes before this wave's `total`.
      WAVESORT_DEVICE sum pass_on(sum& carry, const bits& total, u32 left) {
        sum start = carry;
        if (size == 1) {
          carry = self.job.combine(carry, {total, 1});
          return start;
        }
        turn ^= 1;
        if (lane_id() == 0) shared.totals[turn][member] = total;
        __syncthreads();
        for_rows<waves, 1>(ceil_div(left, wave_tile), [&](unsigned wave) {
          if (wave == member) start = carry;
          carry = self.job.combine(carry, {shared.totals[turn][wave], 1});
        });
        return start;
      }

      WAVESORT_DEVICE sum sum_chunks(u64 first, u64 count, const sum& carry) {
        return walk([&](std::ptrdiff_t i) { return (self.sums + first)[i]; }, static_cast<u32>(count), carry);
      }

      [[nodiscard]] WAVESORT_DEVICE auto reader(const group_chunk& chunk) const {
        return [&job = self.job, in = static_cast<std::ptrdiff_t>(chunk.group.begin + chunk.offset)](std::ptrdiff_t i) {
          return copy_bits<bits>(job.read(in + i));
        };
      }
    };

    // A whole tile gets straight code.
    template <class Body>
    static WAVESORT_DEVICE void for_striped(unsigned count, Body body) {
      const std::size_t lane = lane_id();
      if (count == wave_tile) {
        unrolled<shape.items>([&](unsigned i) { body(i, static_cast<unsigned>(i * wave_size + lane)); });
        return;
      }
      for_rows<shape.items>(ceil_div(count, wave_size), [&](unsigned i) {
        if (i * wave_size + lane < count) body(i, static_cast<unsigned>(i * wave_size + lane));
      });
    }

    static WAVESORT_DEVICE void run(const long_scan_kernel& self, storage& shared) {
      const unsigned wave = wave_index();
      team with{self, shared, waves, wave};
      if (Reduces && self.step == chunk_step::finish) {
        finish_sums(with);
        return;
      }
      // A reduction takes all its groups in the first launch, and a scan in the second.
      const bool sums_only = !Reduces && self.step == chunk_step::sum;
      WAVESORT_NO_UNROLL
      for (unsigned turn = 0; turn < (sums_only ? 1 : 3); ++turn) {
        const unsigned kind = turn == 2 ? 0 : in_chunks - turn;
        with.size = kind == 0 ? 1 : waves;
        with.member = kind == 0 ? 0 : wave;
        const unsigned teams = kind == 0 ? waves : 1;
        const u64 pieces = self.groups.pieces(kind);
        // Counting down gives the first groups to the blocks that had no chunk.
        const u64 block = turn == 1 ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
        for (u64 i = block * teams + (kind == 0 ? wave : 0); i < pieces; i += u64{gridDim.x} * teams) {
          take(with, self.groups.piece(kind, i), kind == in_chunks, i);
        }
      }
    }

    static WAVESORT_DEVICE void take(team& with, const group_chunk& chunk, bool is_cut, u64 i) {
      const long_scan_kernel& self = with.self;
      if (Reduces || self.step == chunk_step::sum) {
        if (!Reduces && chunk.offset + chunk.length >= chunk.group.length) return;  // no chunk needs the last one's
        const sum total = with.walk(with.reader(chunk), chunk.length, {});
        if (!with.is_first_thread()) return;
        if (is_cut) {
          self.sums[i] = total.bits;
        } else {
          write_total(self.job, chunk.group.number, total);
        }
      } else if constexpr (!Reduces) {
        const u64 earlier = is_cut && chunk.length != 0 ? i - chunk.group.first_chunk : 0;
        with.walk(with.reader(chunk), chunk.length, with.sum_chunks(i - earlier, earlier, self.job.init),
                  static_cast<std::ptrdiff_t>(self.strides.out_begin(chunk.group) + chunk.offset));
      }
    }

    static WAVESORT_DEVICE void finish_sums(team& with) {
      const long_groups& groups = with.self.groups;
      for (u64 i = blockIdx.x; i < groups.count(in_chunks); i += gridDim.x) {
        const long_group group = groups.group(in_chunks, i);
        const sum total = with.sum_chunks(group.first_chunk, groups.chunks_of(group), {});
        if (with.is_first_thread()) write_total(with.self.job, group.number, total);
      }
    }
  };
};

/// A plan takes its scratch when it is made, and `run` then launches its kernels.
template <class T, class Groups, bool Reduces>
class group_scan {
 public:
  group_scan(scratch_layout& layout, const Groups& groups, plan_settings settings)
      : plan_(layout, groups,
              {min_wave_size * small_scan_items(sizeof(T)),
               {longest_wave_scan, 0, 0, least_scan_chunk},
               most_scan_chunks},
              settings),
        strides_(groups),
        sums_(layout.take<bits_of<T>>(plan_.chunk_room)) {}

  template <class Job>
  void run(launcher& run, const Job& job) const {
    plan_.run(run, wave_scan_step<Job, Reduces>{job, strides_}, [&] {
      using kernel = long_scan_kernel<Job, Reduces>;
      constexpr unsigned fewest_waves = group_scan_shape(sizeof(T)).threads / max_wave_size;
      const u64 all = plan_.most_chunks + plan_.most[in_chunks - 1] + ceil_div(plan_.most[0], fewest_waves);
      const auto launch = [&](const char* stage, u64 blocks, chunk_step step) {
        if (blocks != 0) run.launch_resident(stage, blocks, kernel{job, strides_, plan_.lists, sums_, step});
      };
      launch("sum", Reduces ? all : plan_.most_chunks, chunk_step::sum);
      launch(Reduces ? "sum chunks" : "scan", Reduces ? plan_.most[in_chunks] : all, chunk_step::finish);
    });
  }

 private:
  group_plan<Groups> plan_;
  row_strides strides_;
  bits_of<T>* sums_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
