// The fast path for a table that is one array, and whose columns pack into a single word of 32 or 64 bits. The words
// are radix sorted with their positions, as in `argsort`, so no rounds are needed.
#pragma once

#include <wavesort/radix/operation.hpp>
#include <wavesort/table/ties.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

template <class Word>
struct pack_whole_rows {
  word_packer word_of;
  Word* words;

  WAVESORT_DEVICE void operator()(const group_span& /*all*/, u64 row) const {
    words[row] = static_cast<Word>(word_of(row));
  }
};

template <class Word>
struct write_tie_flags {
  const Word* words;
  u8* tie_flags;

  WAVESORT_DEVICE void operator()(const group_span& /*all*/, u64 position) const {
    tie_flags[position] = position == 0 || words[position] != words[position - 1] ? flag_differs : 0;
  }
};

/// The plan for one width of `Word`. Its constructor takes its scratch.
template <class Config, class Word, class Row>
class one_word_sort {
  using job_type = decltype(make_job<Config>(keys_of<Word*, Word*>({}, {}), positions_in<Row*>({}),
                                             make_key_order<Word>({}), false));

 public:
  one_word_sort(scratch_layout& layout, const whole_array& array)
      : array_(array),
        words_(layout.take<Word>(array.items())),
        spare_words_(layout.take<Word>(array.items())),
        spare_rows_(layout.take<Row>(array.items())),
        sort_(layout, array.length, settings_of<Config>) {}

  /// `bits` is the total packed width of the columns. Also writes the `tie_flags` of table/ties.hpp, unless that
  /// pointer is null. A single column of integers that has no bitmap and is as wide as a `Word` is sorted without
  /// packing.
  template <class Columns>
  // NOLINTNEXTLINE(readability-non-const-parameter): a kernel writes the flags
  void run(launcher& gpu, const Columns& columns, unsigned bits, Row* rows, u8* tie_flags) {
    const number_column& numbers = columns[0].numbers;
    const bool is_plain =
        numbers.kind == column_kind::integers && columns[0].code_bits == bits && numbers.item_bytes == sizeof(Word);
    auto order = make_key_order<Word>({.end_bit = bits});
    if (is_plain) {
      order.codec.flip = static_cast<Word>(numbers.codec.flip >> (64 - bits));
    } else {
      columns.store(gpu);
      for_each_position(gpu, "pack", array_, array_.length,
                        pack_whole_rows<Word>{{columns.on_device(0, 1).first, 0, bits}, words_});
    }
    const Word* const keys = is_plain ? static_cast<const Word*>(numbers.items) : words_;
    job_type job = make_job<Config>(keys_of(keys, words_), positions_in(rows), order, false);
    job.keys.spare = spare_words_;
    job.values.spare = spare_rows_;
    job.wants_keys = tie_flags != nullptr;
    sort_.run(gpu, job);
    if (tie_flags != nullptr)
      for_each_position(gpu, "mark", array_, array_.length, write_tie_flags<Word>{words_, tie_flags});
  }

 private:
  whole_array array_;
  Word* words_;
  Word* spare_words_;
  Row* spare_rows_;
  array_sort<job_type, Config::algorithm> sort_;
};

/// A table of several groups never takes the fast path.
template <class Config, class Row, class Groups>
struct one_word_sorts {
  one_word_sorts(scratch_layout& /*layout*/, const scratch_layout& /*start*/, const Groups& /*groups*/,
                 bool /*is_narrow*/) {}

  static bool try_sort(const launcher& /*gpu*/, const auto& /*columns*/, const Row* /*rows*/, const u8* /*tie_flags*/) {
    return false;
  }
};

/// The plan for a table that is one array, and whose columns pack into one word. It chooses the width of the word.
template <class Config, class Row>
class one_word_sorts<Config, Row, whole_array> {
 public:
  /// Its scratch overlays that of the rounds, which begins at `start`, since only one of the two sorts runs.
  /// `is_narrow` promises that the word has 32 bits.
  one_word_sorts(scratch_layout& layout, const scratch_layout& start, const whole_array& array, bool is_narrow)
      : narrow_(overlaid<u32>(layout, start, array)),
        wide_(overlaid<u64>(layout, start, is_narrow ? whole_array(0) : array)) {}

  /// Returns false, and launches nothing, if the columns do not pack into one word.
  template <class Columns>
  bool try_sort(launcher& gpu, const Columns& columns, Row* rows, u8* tie_flags) {
    u64 bits = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) bits += columns[i].packed_bits();
    if (bits == 0 || bits > 64 || columns.has_strings()) return false;
    const auto width = static_cast<unsigned>(bits);
    bits <= 32 ? narrow_.run(gpu, columns, width, rows, tie_flags) : wide_.run(gpu, columns, width, rows, tie_flags);
    return true;
  }

 private:
  template <class Word>
  static one_word_sort<Config, Word, Row> overlaid(scratch_layout& layout, scratch_layout own,
                                                   const whole_array& array) {
    const one_word_sort<Config, Word, Row> sort(own, array);
    layout.overlay(own);
    return sort;
  }

  one_word_sort<Config, u32, Row> narrow_;
  one_word_sort<Config, u64, Row> wide_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
