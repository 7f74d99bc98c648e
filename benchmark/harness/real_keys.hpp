// Keys as programs have them, made on the device. Each depends on its position alone.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "harness/device.hpp"

namespace bench {

enum class real_kind : std::uint8_t {
  // Integers and floats
  time_window,  ///< a day or a month of timestamps, shuffled
  time_jitter,  ///< in order but for delays of up to 1,000 places
  sorted,
  sorted_plus_tail,  ///< the last hundredth is not in order
  sorted_runs,       ///< 64 of them
  reversed,
  prices,  ///< log-normal, ending in 49 or 99 cents
  card2,   ///< that many distinct keys
  card100,
  card1e4,
  card1e6,
  each_x16,  ///< each key comes about that often
  each_x64,
  zipf_hashed,
  sentinel50,  ///< that share of the keys, in percent, is one stand-in for a missing value
  sentinel10,
  sentinel1,
  hot_keys,  ///< a tenth of the rows have keys that come about 100 times
  outliers,  ///< five keys far from all the rest

  // Integers
  time_ticks_x64,  ///< a coarse clock, with about 64 keys a tick
  sorted_but_last,
  zipf_ids,
  signed_small,  ///< a bell round zero, with the sign bit flipped as a sort of signed keys does
  signed_wide,
  morton_sphere,
  morton_clusters,
  rmat,          ///< the edges of a power-law graph; a 32-bit key is the column
  kmers_genome,  ///< the windows of a genome with repeats
  words,         ///< the first letters of words, the commoner ones shorter
  ids_padded,    ///< small numbers, and one in ten the greatest key
  file_sizes,
  kmers_reads,   ///< the windows of reads of 120 bases, which cover a genome 30 times
  tenant_seq,    ///< one of 1,000 hashed tenants, above a counter
  flows,         ///< a skewed address above one of a few ports
  date_times,    ///< written as decimal digits, in office hours
  hashed_cells,  ///< the usual spatial hash of points in a ball
  term_docs,     ///< a term with a Zipf share, above the number of a document
  user_day,      ///< a hashed user with about 100 keys, above the number of a day

  // Integers of 64 bits
  names,         ///< five to eight random letters
  mesh_entries,  ///< the row above the column, for all that the elements of a cubic mesh add to a matrix
  tile_depth,    ///< a screen tile above a float's bits

  // Floats
  normal,
  exponential,
  lognormal,
  relu,
  masked,  ///< logits, three in ten of them -infinity
  nan1,    ///< one in a hundred is a NaN
  whole_1e6,
  from_bf16,  ///< widened from a narrower type
  from_f32,
  sigmoid,
  temperatures,     ///< a bell, in tenths
  sine,             ///< a tone of 440 Hz, sampled at 48 kHz
  distances,        ///< squared, from one point to others in three clusters
  returns,          ///< the ratio of two prices that differ by a few ticks, less one
  dequantised,      ///< signed bytes, times a scale for each 128 of them
  ranks,            ///< as PageRank gives them: a floor that many share, and a power law above it
  jittered_levels,  ///< about 100 keys a level, equal but for rounding
};

inline constexpr std::array real_kind_names{"time_window",
                                            "time_jitter",
                                            "sorted",
                                            "sorted_plus_tail",
                                            "sorted_runs",
                                            "reversed",
                                            "prices",
                                            "card2",
                                            "card100",
                                            "card1e4",
                                            "card1e6",
                                            "each_x16",
                                            "each_x64",
                                            "zipf_hashed",
                                            "sentinel50",
                                            "sentinel10",
                                            "sentinel1",
                                            "hot_keys",
                                            "outliers",
                                            "time_ticks_x64",
                                            "sorted_but_last",
                                            "zipf_ids",
                                            "signed_small",
                                            "signed_wide",
                                            "morton_sphere",
                                            "morton_clusters",
                                            "rmat",
                                            "kmers_genome",
                                            "words",
                                            "ids_padded",
                                            "file_sizes",
                                            "kmers_reads",
                                            "tenant_seq",
                                            "flows",
                                            "date_times",
                                            "hashed_cells",
                                            "term_docs",
                                            "user_day",
                                            "names",
                                            "mesh_entries",
                                            "tile_depth",
                                            "normal",
                                            "exponential",
                                            "lognormal",
                                            "relu",
                                            "masked",
                                            "nan1",
                                            "whole_1e6",
                                            "from_bf16",
                                            "from_f32",
                                            "sigmoid",
                                            "temperatures",
                                            "sine",
                                            "distances",
                                            "returns",
                                            "dequantised",
                                            "ranks",
                                            "jittered_levels"};
static_assert(real_kind_names.size() == static_cast<std::size_t>(real_kind::jittered_levels) + 1);

inline const char* name_of(real_kind kind) { return real_kind_names.at(static_cast<std::size_t>(kind)); }

/// No number in the library was chosen with these kinds in view. One that is used for tuning must leave this list.
constexpr bool is_held_out(real_kind kind) {
  using enum real_kind;
  return (kind >= flows && kind <= term_docs) || (kind >= distances && kind <= ranks);
}

/// An unsigned integer or a float, of 4 or 8 bytes.
struct key_format {
  bool is_float;
  std::size_t width;
};

constexpr bool suits(real_kind kind, key_format format) {
  if (format.is_float) return kind <= real_kind::outliers || kind >= real_kind::normal;
  return kind <= (format.width == 8 ? real_kind::tile_depth : real_kind::user_day);
}

buffer generate(arena& memory, std::size_t n, key_format format, real_kind kind);

}  // namespace bench
