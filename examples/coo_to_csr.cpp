// Turns the (row, column, value) triplets of an assembly into a CSR matrix, summing those that share a place. The host
// never learns how many places there are until it checks the result.
#include <map>
#include <random>

#include "device_vector.hpp"

namespace example {
namespace {

constexpr int order = 500;
constexpr std::size_t n = 6000;

struct triplets {
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<float> values;
};

/// Row lengths follow a power law, as a graph's degrees do. Small whole values keep their sums exact.
triplets assemble() {
  std::mt19937 random(1);
  triplets added;
  for (std::size_t i = 0; i < n; ++i) {
    added.rows.push_back(static_cast<int>(random() % (1 + random() % (1 + random() % order))));
    added.columns.push_back((added.rows.back() + static_cast<int>(random() % 30)) % order);
    added.values.push_back(static_cast<float>(random() % 100));
  }
  return added;
}

struct csr_matrix {
  device_vector<int> row_starts{order + 1};
  device_vector<int> columns{n};
  device_vector<float> values{n};
};

void compress(const triplets& added, const csr_matrix& matrix) {
  const device_vector<int> rows(added.rows);
  const device_vector<int> columns(added.columns);
  const device_vector<float> values(added.values);
  const device_vector<int> sources(n);
  const device_vector<int> offsets(n + 1);
  const device_vector<int> count(1);
  const device_vector<int> sorted_numbers(n);
  const device_vector<float> sorted_values(n);
  const device_vector<int> row_of_entry(n);

  check(wavesort::group_columns({rows.data(), columns.data()}, sources.data(), offsets.data(), count.data(), n),
        "group");
  const wavesort::device_count entries{count.data(), n};
  const wavesort::segments places{n, entries, offsets.data(), offsets.data() + 1};

  check(wavesort::gather(values.data(), sources.data(), sorted_values.data(), n), "order the values");
  check(wavesort::reduce(sorted_values.data(), matrix.values.data(), 0, places), "sum each place");

  // A place's triplets all have one row and one column, which is therefore their maximum.
  for (const auto& [from, to] :
       {std::pair{columns.data(), matrix.columns.data()}, std::pair{rows.data(), row_of_entry.data()}}) {
    check(wavesort::gather(from, sources.data(), sorted_numbers.data(), n), "order the coordinates");
    check(wavesort::reduce(sorted_numbers.data(), to, 0, places, wavesort::maximum<>{}), "keep one of each");
  }
  check(wavesort::key_offsets(row_of_entry.data(), matrix.row_starts.data(), order, entries), "find the rows");
  check(wavesort::synchronize(), "finish");
}

void check_matrix(const triplets& added, const csr_matrix& matrix) {
  std::vector<std::map<int, float>> expected(order);
  for (std::size_t i = 0; i < n; ++i)
    expected[static_cast<std::size_t>(added.rows[i])][added.columns[i]] += added.values[i];
  const std::vector<int> starts = matrix.row_starts.to_host();
  const std::vector<int> columns = matrix.columns.to_host();
  const std::vector<float> values = matrix.values.to_host();
  std::size_t entry = 0;
  for (std::size_t row = 0; row < order; ++row) {
    for (const auto& [column, sum] : expected[row]) {
      verify(columns[entry] == column && values[entry] == sum, "each row has its columns in order, with their sums");
      ++entry;
    }
    verify(starts[0] == 0 && starts[row + 1] == static_cast<int>(entry), "each row starts where the last one ended");
  }
  std::printf("%zu triplets became %d rows with %zu entries.\n", n, order, entry);
}

}  // namespace
}  // namespace example

int main() {
  const example::triplets added = example::assemble();
  const example::csr_matrix matrix;
  example::compress(added, matrix);
  example::check_matrix(added, matrix);
}
