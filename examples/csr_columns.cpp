// Sorts the columns of each row of a CSR matrix in place, as a sparse solver wants them after assembly.
#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "device_vector.hpp"

namespace {

constexpr unsigned order = 2000;

struct csr_matrix {
  std::vector<int> row_starts{0};
  std::vector<unsigned> columns;
  std::vector<float> values;
};

/// Row lengths follow a power law, as a graph's degrees do: some rows are empty, most are short, a few are dense.
csr_matrix assemble() {
  std::mt19937 random(1);
  std::vector<unsigned> all_columns(order);
  std::iota(all_columns.begin(), all_columns.end(), 0U);
  csr_matrix matrix;
  for (unsigned row = 0; row < order; ++row) {
    const auto length = static_cast<unsigned>(order / (1 + random() % order) - 1);
    for (unsigned i = 0; i < length; ++i) {
      std::swap(all_columns[i], all_columns[i + random() % (order - i)]);
      matrix.columns.push_back(all_columns[i]);
      matrix.values.push_back(static_cast<float>(random() % 10'000) / 100);
    }
    matrix.row_starts.push_back(static_cast<int>(matrix.columns.size()));
  }
  return matrix;
}

}  // namespace

int main() {
  const csr_matrix matrix = assemble();
  const std::size_t nonzeros = matrix.columns.size();
  const example::device_vector<int> starts(matrix.row_starts);
  const example::device_vector<unsigned> columns(matrix.columns);
  const example::device_vector<float> values(matrix.values);

  example::check(wavesort::sort_pairs(columns.data(), columns.data(), values.data(), values.data(),
                                      wavesort::segments{nonzeros, order, starts.data(), starts.data() + 1},
                                      {.end_bit = std::bit_width(order - 1)}),
                 "sort");

  std::vector<std::size_t> source(nonzeros);
  std::iota(source.begin(), source.end(), std::size_t{0});
  for (unsigned row = 0; row < order; ++row) {
    std::sort(source.begin() + matrix.row_starts[row], source.begin() + matrix.row_starts[row + 1],
              [&](std::size_t a, std::size_t b) { return matrix.columns[a] < matrix.columns[b]; });
  }
  const std::vector<unsigned> sorted_columns = columns.to_host();
  const std::vector<float> sorted_values = values.to_host();
  for (std::size_t i = 0; i < nonzeros; ++i) {
    example::verify(sorted_columns[i] == matrix.columns[source[i]] && sorted_values[i] == matrix.values[source[i]],
                    "each row's columns ascend and keep their values");
  }
  std::printf("All %u rows, with %zu nonzeros, have their columns in order.\n", order, nonzeros);
}
