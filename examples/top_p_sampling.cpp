// Draws a token for each row of logits, from the fewest likeliest tokens that together have probability `top_p`.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

#include "device_vector.hpp"

namespace example {
namespace {

constexpr unsigned batch = 4;
constexpr unsigned vocabulary = 10'000;
constexpr unsigned n = batch * vocabulary;
constexpr double top_p = 0.9;

struct sample {
  unsigned rank;
  unsigned nucleus;  ///< how many tokens it was drawn from
  int token;
};

/// Weights are in fixed point, so one exact scan serves the whole batch: a row's sums are differences of its sums.
__global__ void weigh(const float* sorted_logits, std::uint64_t* weights) {
  const unsigned i = thread_index();
  if (i >= n) return;
  const float weight = expf(sorted_logits[i] - sorted_logits[i - i % vocabulary]);
  weights[i] = weight > 0 ? static_cast<std::uint64_t>(weight * 0x1p32F) : 0;  // a NaN gets none
}

__global__ void draw(const std::uint64_t* sums, const int* tokens, const double* uniforms, sample* samples) {
  const unsigned row = thread_index();
  if (row >= batch) return;
  const unsigned first = row * vocabulary;
  const std::uint64_t before = row == 0 ? 0 : sums[first - 1];
  const auto mass_through = [&](unsigned rank) { return static_cast<double>(sums[first + rank] - before); };
  const auto rank_reaching = [&](double mass) {
    unsigned low = 0;
    for (unsigned high = vocabulary - 1; low < high;) {
      const unsigned middle = (low + high) / 2;
      if (mass_through(middle) < mass) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  };
  const unsigned last = rank_reaching(top_p * mass_through(vocabulary - 1));
  const unsigned rank = rank_reaching(uniforms[row] * mass_through(last));
  samples[row] = {rank, last + 1, tokens[first + rank]};
}

void check_row(const float* logits, double uniform, sample drawn) {
  std::vector<int> tokens(vocabulary);
  std::iota(tokens.begin(), tokens.end(), 0);
  std::erase_if(tokens, [&](int token) { return std::isnan(logits[token]); });
  std::stable_sort(tokens.begin(), tokens.end(), [&](int a, int b) { return logits[a] > logits[b]; });
  std::vector<double> mass{0};
  for (const int token : tokens) mass.push_back(mass.back() + std::exp(double{logits[token]}));
  const auto reaches = [&](unsigned rank, double target) {
    const double slack = 1e-5 * mass.back();
    return rank < tokens.size() && mass[rank] - slack <= target && target <= mass[rank + 1] + slack;
  };
  verify(reaches(drawn.nucleus - 1, top_p * mass.back()), "the nucleus is the least that reaches top_p");
  verify(reaches(drawn.rank, uniform * mass[drawn.nucleus]), "the draw follows the probabilities");
  verify(drawn.token == tokens[drawn.rank], "the token is the one of that rank");
}

void sample_batch() {
  std::mt19937 random(1);
  std::normal_distribution<float> logit(0, 3);
  std::vector<float> host_logits(n);
  for (float& each : host_logits) each = random() % 10 == 0 ? -INFINITY : logit(random);  // some tokens are masked
  host_logits[7] = NAN;  // NaNs go last, even in descending order
  std::vector<double> host_uniforms(batch);
  for (double& each : host_uniforms) each = std::uniform_real_distribution<double>()(random);

  const device_vector<float> logits(host_logits);
  const device_vector<double> uniforms(host_uniforms);
  const device_vector<int> tokens(n);
  const device_vector<std::uint64_t> sums(n);
  const device_vector<sample> samples(batch);

  const wavesort::rows shape{batch, vocabulary};
  std::size_t scan_bytes = 0;
  check(wavesort::inclusive_scan(nullptr, scan_bytes, sums.data(), sums.data(), n), "size the scan");
  wavesort::scratch_buffer scratch;
  check(scratch.reserve(std::max(scan_bytes, wavesort::scratch_bytes<float, int>(shape))), "allocate");

  check(wavesort::argsort(logits.data(), logits.data(), tokens.data(), shape, {.descending = true, .scratch = scratch}),
        "sort");
  launch(weigh, n, nullptr, logits.data(), sums.data());
  check(wavesort::inclusive_scan(scratch.data(), scan_bytes, sums.data(), sums.data(), n), "scan");
  launch(draw, batch, nullptr, sums.data(), tokens.data(), uniforms.data(), samples.data());

  const std::vector<sample> drawn = samples.to_host();
  for (unsigned row = 0; row < batch; ++row) {
    check_row(&host_logits[row * vocabulary], host_uniforms[row], drawn[row]);
    std::printf("Row %u: token %4d, of rank %3u in a nucleus of %u.\n", row, drawn[row].token, drawn[row].rank,
                drawn[row].nucleus);
  }
}

}  // namespace
}  // namespace example

int main() { example::sample_batch(); }
