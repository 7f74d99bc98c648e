// What the phases of the on-chip sort share: a range's keys in shared memory, and a table with a word for each.
#pragma once

#include <bit>
#include <wavesort/block/scan.hpp>
#include <wavesort/radix/tile_io.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Unsigned>
WAVESORT_DEVICE unsigned lowest_bit(Unsigned bits) {
  return bit_length(bits ^ (bits - 1)) - 1;
}

/// The keys stay where they are staged. The table first holds counters, and in the end an *entry* for each rank, whose
/// low bits are the position of the key with that rank. An entry's other bits order the entries. Two entries that agree
/// in those bits are *tied*, and stand in the order of their positions.
///
/// One kernel serves blocks of any number of threads up to `MaxThreads`, which take shared memory in proportion.
template <class Job, unsigned MaxThreads, unsigned Items>
class staged_range {
  static_assert(MaxThreads * Items <= 32768, "wavesort: a block sorts at most 32,768 items on chip");
  using key = typename Job::key;
  using scan = block_scan<u32, MaxThreads>;

  struct alignas(8) word_pair {
    u32 words[2];
  };

 public:
  using code = typename Job::wide_code;
  static constexpr unsigned items = Items;
  static constexpr unsigned capacity = MaxThreads * Items;
  /// A *strip* is the consecutive words of the table that one thread owns. Its length is twice an odd number, so that
  /// 8-byte accesses have no bank conflicts.
  static constexpr unsigned strip = (Items + 1) / 4 * 4 + 2;
  /// Rows are processed in whole batches of this many. Short batches waste less on padding, and long ones keep more
  /// loads in flight.
  static constexpr unsigned row_batch = sizeof(key) <= 4 && MaxThreads <= 64 ? 2 : 4;
  static constexpr unsigned margin = exchange_rounds;  ///< the words on each side of the table

  static constexpr unsigned thread_bytes = strip * sizeof(u32) + sizeof(tile_stage<Job, 1>) * Items;
  struct storage {
    typename scan::storage scanning;
    alignas(
        widest_access) u32 buffer[2 * margin + MaxThreads * thread_bytes / sizeof(u32)];  ///< the table, then the keys
  };

  /// A warp-striped layout: each wave holds consecutive positions, striped across its lanes. Only the last wave that
  /// holds any has padding.
  struct layout {
    unsigned rows;  ///< the same in a whole wave
    unsigned held;
    unsigned first;

    [[nodiscard]] WAVESORT_DEVICE unsigned position(unsigned i) const { return first + i * wave_size; }
  };

  const Job& job;
  unsigned count;
  u32* words;
  layout tile{};
  unsigned padded = 0;  ///< the positions that `for_items` visits

  /// A barrier must come before `scan_words`.
  WAVESORT_DEVICE staged_range(const Job& its_job, unsigned length, storage& shared)
      : job(its_job), count(length), words(shared.buffer + margin), scanning_(shared.scanning) {
    lay_out();
    if (threadIdx.x < MaxThreads / wave_size) scanning_.wave_totals[threadIdx.x] = 0;  // of waves that the block lacks
  }

  /// Sets `tile` and `padded`. Calling it again after a phase that does not use them frees their registers meanwhile.
  WAVESORT_DEVICE void lay_out() {
    count = opaque(count);
    const unsigned wave_items = round_up_rows(ceil_div(count, threads())) * wave_size;
    const unsigned begin = wave_index() * wave_items;
    const unsigned mine = lesser(excess(count, begin), wave_items);
    const unsigned lane = thread() % wave_size;
    tile = {ceil_div(mine, wave_size), (mine + wave_size - 1 - lane) / wave_size, begin + lane};
    // Only a wave with all `Items` rows can end in a partial batch.
    const unsigned rest =
        wave_items == Items * wave_size ? count % (Items * wave_size) : count % (row_batch * wave_size);
    padded = count - rest + round_up_rows(ceil_div(rest, wave_size)) * wave_size;
  }

  static WAVESORT_DEVICE unsigned threads() { return MaxThreads == max_wave_size ? MaxThreads : blockDim.x; }
  /// The bits of an entry that hold a position. A constant is faster, but would waste bits in a block that has far
  /// fewer threads than its kernel allows. There are at least seven.
  static WAVESORT_DEVICE unsigned position_bits() {
    return bit_length((MaxThreads <= 2 * max_wave_size ? MaxThreads : opaque(threads())) * larger(Items, 2) - 1);
  }
  static WAVESORT_DEVICE u32 position_mask() { return (1U << position_bits()) - 1; }
  /// Opaque, or a kernel that loops over ranges keeps everything derived from it in registers.
  static WAVESORT_DEVICE unsigned thread() { return opaque(threadIdx.x); }
  /// A barrier that counts the true votes. `wave_max` tells the compiler that the result is uniform, as in
  /// `wave_index`.
  static WAVESORT_DEVICE unsigned count_votes(bool vote) { return wave_max(barrier_count(vote)); }

  /// The keys, and later each piece of the values.
  template <class Item = key>
  [[nodiscard]] WAVESORT_DEVICE Item* stage() const {
    return reinterpret_cast<Item*>(words + threads() * strip + margin);
  }

  template <class Body>
  WAVESORT_DEVICE void for_items(Body body) const {
    for_rows<Items, row_batch>(tile.rows, body);
  }

  [[nodiscard]] WAVESORT_DEVICE code code_at(unsigned position) const { return job.order(stage()[position]); }

  /// Calls `body(code_of(i - 1), code_of(i), i)` for each i in [`first`, `end`), with a few reads in flight. The
  /// code before the first is `before`. It may go on a little past `end`, with the last code again.
  template <class CodeOf, class Body>
  static WAVESORT_DEVICE void for_neighbours(code before, unsigned first, unsigned end, CodeOf code_of, Body body) {
    constexpr unsigned at_once = codes_read_together(sizeof(code));
    WAVESORT_NO_UNROLL
    for (; first < end; first += at_once) {
      code codes[at_once];
      unrolled<at_once>([&](unsigned i) { codes[i] = code_of(lesser(first + i, end - 1)); });
      unrolled<at_once>([&](unsigned i) {
        body(before, codes[i], first + i);
        before = codes[i];
      });
    }
  }

  /// Whether this thread's strip begins in the first `used` words.
  static WAVESORT_DEVICE bool has_strip(unsigned used) { return thread() * strip < used; }

  /// Reads this thread's strip, and as many words on each side as fit in `into`.
  template <unsigned Width>
  WAVESORT_DEVICE void read_strip(u32 (&into)[Width]) const {
    read_words(words + thread() * strip - (Width - strip) / 2, into);
  }

  /// `from` is at an even index of the table.
  template <unsigned Width>
  static WAVESORT_DEVICE void read_words(const u32* from, u32 (&into)[Width]) {
    unrolled<Width / 2>([&](unsigned i) {
      const word_pair pair = reinterpret_cast<const word_pair*>(from)[i];
      into[2 * i] = pair.words[0];
      into[2 * i + 1] = pair.words[1];
    });
  }

  /// Calls `word_at(i)` for the words of this thread's strip, in order.
  template <class WordAt>
  WAVESORT_DEVICE void write_strip(WordAt word_at) const {
    for_rows<strip / 2>(strip / 2, [&](unsigned i) { my_pairs()[i] = {{word_at(2 * i), word_at(2 * i + 1)}}; });
  }

  WAVESORT_DEVICE void clear_strip() const {
    write_strip([](unsigned /*i*/) { return 0U; });
  }

  /// Replaces each of the first `used` words by `scanned(word, sum of those before it, sum of all)`. It begins with a
  /// barrier, and needs one after it.
  template <class Scanned>
  WAVESORT_DEVICE void scan_words(unsigned used, Scanned scanned) const {
    __syncthreads();
    u32 mine[strip]{};
    u32 before = 0;
    if (has_strip(used)) {
      read_strip(mine);
      for_rows<strip>(strip, [&](unsigned i) { before += mine[i]; });
    }
    const u32 total = scan(scanning_, fewer_waves{thread()}).exclusive(before, 0);
    if (!has_strip(used)) return;
    write_strip([&](unsigned i) {
      before += mine[i];
      return scanned(mine[i], before - mine[i], total);
    });
  }

 private:
  static WAVESORT_DEVICE unsigned round_up_rows(unsigned rows) {
    return lesser(ceil_div(rows, row_batch) * row_batch, Items);
  }

  [[nodiscard]] WAVESORT_DEVICE word_pair* my_pairs() const {
    return reinterpret_cast<word_pair*>(words + thread() * strip);
  }

  typename scan::storage& scanning_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
