// The two ways in which kernels order the rows of a table: by *words*, which are sort keys of up to 64 bits packed from
// the codes of consecutive columns, or by a comparator of rows. The columns are first copied to device memory.
#pragma once

#include <wavesort/groups/each_position.hpp>
#include <wavesort/table/column.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The columns [`first`, `end`) of a table, in device memory. `rows` is the number of rows.
struct column_range {
  const column_data* first;
  const column_data* end;
  array_extent rows;

  /// Returns a negative number if row `a` comes before row `b`, and zero if they are equal. If the first column holds
  /// strings, theirs are known to share `depth` bytes. A whole wave calls together, and a lane with no rows to compare
  /// is not `active`.
  [[nodiscard]] WAVESORT_DEVICE int compare_in_wave(bool active, u64 a, u64 b, u64 depth) const {
    int order = 0;
    WAVESORT_NO_UNROLL
    for (const column_data* column = first; column != end && ballot(active) != 0; ++column, depth = 0) {
      const bool has_values = active && column->compare_up_to_strings(a, b, order);
      if (column->has_strings()) {
        const string_reader read(column->strings(rows));
        const byte_range left = has_values ? read[a] : byte_range{};
        const byte_range right = has_values ? read[b] : byte_range{};
        const u64 prefix = read.common_prefix_in_wave(left, right, depth, ~u64{0});
        if (has_values) order = column->directed(read.order_at(left, right, prefix));
      }
      active = active && order == 0;
    }
    return order;
  }

  /// True only if row `a` comes after row `b` in the stable order. A single thread does not read far into strings, so
  /// the result is false if the strings share `longest_lane_prefix` bytes or more.
  [[nodiscard]] WAVESORT_DEVICE bool provably_follows(u64 a, u64 b) const {
    int order = 0;
    WAVESORT_NO_UNROLL
    for (const column_data* column = first; column != end && order == 0; ++column) {
      if (!column->compare_up_to_strings(a, b, order) || !column->has_strings()) continue;
      const string_reader read(column->strings(rows));
      const byte_range left = read[a];
      const byte_range right = read[b];
      const u64 prefix = read.common_prefix(left, right, 0, longest_lane_prefix);
      if (prefix == longest_lane_prefix) return false;
      order = column->directed(read.order_at(left, right, prefix));
    }
    return order != 0 ? order > 0 : a > b;
  }
};

/// Computes one word of a row. Each column contributes a sequence of bits: its null flag if it has a bitmap, and then
/// its code if it holds numbers. A word is up to 64 consecutive bits of the concatenation of those sequences.
struct word_packer {
  const column_data* column;  ///< the column in which the word begins
  unsigned skipped;           ///< the bits of that column that belong to earlier words
  unsigned width;

  WAVESORT_DEVICE u64 operator()(u64 row) const {
    u64 word = 0;
    const column_data* from = column;
    unsigned left = from->packed_bits() - skipped;
    WAVESORT_NO_UNROLL
    for (unsigned wanted = width; wanted != 0;) {
      if (left == 0) left = (++from)->packed_bits();
      const bool has_value = from->valid.has(row);
      const bool is_flag = left > from->code_bits;
      const unsigned in_half = left > 64 ? left - 64 : left;
      const unsigned taken = is_flag ? 1 : lesser(in_half, wanted);
      u64 bits = has_value == from->nulls_first ? 1 : 0;
      if (!is_flag) {
        bits = from->numbers.code(row, left <= 64) >> (in_half - taken) & low_bits<u64>(has_value ? taken : 0);
      }
      word = word << (taken - 1) << 1 | bits;
      left -= taken;
      wanted -= taken;
    }
    return word;
  }
};

/// A visitor that copies some columns from the kernel's arguments to device memory.
struct store_columns {
  column_data columns[columns_per_launch];
  column_data* stored;

  /// On AMD, a run-time index into `columns` would spill the whole array to private memory.
  WAVESORT_DEVICE void operator()(const group_span& /*all*/, u64 index) const {
    unrolled<columns_per_launch>([&](unsigned i) {
      if (opaque(static_cast<u32>(index)) == i) stored[i] = columns[i];
    });
  }
};

/// A visitor that reports each string whose offsets decrease or are negative, or that has a length but no bytes.
struct check_offsets {
  column_range table;
  fault_reporter faults;

  WAVESORT_DEVICE void operator()(const group_span& /*all*/, u64 row) const {
    WAVESORT_NO_UNROLL
    for (const column_data* column = table.first; column != table.end; ++column) {
      if (!column->has_strings()) continue;
      const auto number = static_cast<u64>(column - table.first);
      const i64 begin = column->offsets[static_cast<std::ptrdiff_t>(row)];
      const i64 end = column->offsets[static_cast<std::ptrdiff_t>(row + 1)];
      const bool backwards = end < begin || (row == 0 && begin < 0);
      if (!backwards && (begin < 0 || end == begin || column->numbers.items != nullptr)) continue;
      faults.report(backwards ? fault{fault::string_backwards, row, lesser(begin, end), number}
                              : fault{fault::string_without_bytes, row, end - begin, number});
    }
  }
};

/// The caller's columns, and their copy in scratch. `Column` has a member `column_data data`.
template <class Column>
class table_columns {
 public:
  table_columns(scratch_layout& layout, std::span<const Column> columns, array_extent rows)
      : columns_(columns), stored_(layout.take<column_data>(columns.size())), rows_(rows) {}

  [[nodiscard]] std::size_t size() const { return columns_.size(); }
  const column_data& operator[](std::size_t i) const { return columns_[i].data; }
  [[nodiscard]] column_range on_device(std::size_t first, std::size_t end) const {
    return {stored_ + first, stored_ + end, rows_};
  }

  /// Copies the columns to the device, and checks the offsets of their strings.
  void store(launcher& gpu) const {
    for (std::size_t first = 0; first < size(); first += columns_per_launch) {
      store_columns batch{{}, stored_ + first};
      const whole_array count(lesser<std::size_t>(size() - first, columns_per_launch));
      for (std::size_t i = 0; i < count.items(); ++i) batch.columns[i] = (*this)[first + i];
      for_each_position(gpu, "store columns", count, count.length, batch);
    }
    if (!has_strings()) return;
    for_each_position(gpu, "check offsets", whole_array(rows_.capacity), rows_,
                      check_offsets{on_device(0, size()), gpu.faults()});
  }

  /// Whether the columns pack into 32 bits even if all have bitmaps. The size of scratch must not depend on a pointer.
  [[nodiscard]] bool is_always_narrow() const {
    u64 bits = 0;
    for (const Column& column : columns_) bits += column.data.code_bits + 1;
    return bits <= 32 && !has_strings();
  }

  [[nodiscard]] bool has_strings() const {
    for (const Column& column : columns_) {
      if (column.data.has_strings()) return true;
    }
    return false;
  }

 private:
  std::span<const Column> columns_;
  column_data* stored_;
  array_extent rows_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
