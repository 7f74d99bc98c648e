// An inference engine's sampling step. Each request of a batch has its own k and p, and draws its token from the fewest
// of its k likeliest that together have probability p. One graph does it all, and is replayed for each step of
// decoding.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "device_vector.hpp"

namespace example {
namespace {

constexpr unsigned batch = 4;
constexpr unsigned vocabulary = 30'000;
constexpr unsigned most_k = 200;

/// The softmax of each row's best logits, less the division, which `top_p` does not need. A masked token gets zero.
__global__ void weigh(const float* best_logits, const int* ks, float* weights) {
  const unsigned i = thread_index();
  const unsigned row = i / most_k;
  if (row < batch && static_cast<int>(i % most_k) < ks[row])
    weights[i] = expf(best_logits[i] - best_logits[row * most_k]);
}

/// The search stays inside the nucleus, in which no weight is zero. A running sum of floats may rise at a zero, so a
/// search of the whole row could pick a masked token.
__global__ void draw(const float* sums, const int* nuclei, const int* best_tokens, const float* uniforms, int* tokens) {
  const unsigned row = thread_index();
  if (row >= batch) return;
  const float* const own = sums + row * most_k;
  const int last = nuclei[row] - 1;
  int rank = 0;
  while (rank < last && own[rank] <= uniforms[row] * own[last]) ++rank;
  tokens[row] = best_tokens[row * most_k + static_cast<unsigned>(rank)];
}

struct request {
  int k;
  float p;
  float uniform;
};

void check_row(const float* logits, request asked, int nucleus, int token) {
  std::vector<int> tokens(vocabulary);
  std::iota(tokens.begin(), tokens.end(), 0);
  std::erase_if(tokens, [&](int each) { return std::isnan(logits[each]); });
  std::stable_sort(tokens.begin(), tokens.end(), [&](int a, int b) { return logits[a] > logits[b]; });
  tokens.resize(static_cast<std::size_t>(asked.k));
  std::vector<double> mass{0};
  for (const int each : tokens) mass.push_back(mass.back() + std::exp(double{logits[each]}));
  const auto reaches = [&](std::size_t rank, double target) {
    const double slack = 1e-5 * mass.back();
    return rank < tokens.size() && mass[rank] - slack <= target && target <= mass[rank + 1] + slack;
  };
  const auto size = static_cast<std::size_t>(nucleus);
  const auto rank = static_cast<std::size_t>(std::find(tokens.begin(), tokens.end(), token) - tokens.begin());
  verify(reaches(size - 1, asked.p * mass.back()), "the nucleus is the least that reaches p");
  verify(rank < size && reaches(rank, asked.uniform * mass[size]), "the draw follows the probabilities");
  verify(std::isfinite(logits[token]), "the token is not masked");
}

/// A tenth of the tokens are masked, and in the last row a grammar has masked all but a few.
std::vector<float> some_logits(std::mt19937& random) {
  std::normal_distribution<float> logit(0, 3);
  std::vector<float> logits(std::size_t{batch} * vocabulary);
  for (std::size_t i = 0; i < logits.size(); ++i) {
    const bool is_masked = i / vocabulary == batch - 1 ? i % 5000 != 0 : random() % 10 == 0;
    logits[i] = is_masked ? -INFINITY : logit(random);
  }
  logits[7] = NAN;  // NaNs go last, even in descending order
  return logits;
}

void decode() {
  const device_vector<float> logits(batch * vocabulary);
  const device_vector<int> ks(batch);
  const device_vector<float> ps(batch);
  const device_vector<float> uniforms(batch);
  const device_vector<float> best_logits(batch * most_k);
  const device_vector<int> best_tokens(batch * most_k);
  const device_vector<float> weights(batch * most_k);
  const device_vector<int> nuclei(batch);
  const device_vector<int> tokens(batch);

  const auto keep_best = [&](const wavesort::top_k_options& how) {
    return wavesort::top_k(logits.data(), best_logits.data(), best_tokens.data(), wavesort::rows{batch, vocabulary},
                           wavesort::per_group{ks.data(), most_k}, how);
  };
  const auto find_nuclei = [&](const wavesort::call_options& how) {
    const wavesort::ragged_rows best{batch, most_k, ks.data()};
    return wavesort::top_p(weights.data(), nullptr, nullptr, nuclei.data(), best, ps.data(), how);
  };
  const auto add_up = [&](const wavesort::call_options& how) {
    const wavesort::ragged_rows kept{batch, most_k, nuclei.data()};
    return wavesort::inclusive_scan(weights.data(), weights.data(), kept, how);
  };
  std::size_t bytes[3]{};
  check(keep_best({.scratch_needed = &bytes[0]}), "size the top-k");
  check(find_nuclei({.scratch_needed = &bytes[1]}), "size the top-p");
  check(add_up({.scratch_needed = &bytes[2]}), "size the scan");
  wavesort::scratch_buffer scratch;
  check(scratch.reserve(std::ranges::max(bytes)), "allocate");

  const recorded_graph step([&](hipStream_t stream) {
    check(keep_best({.stream = stream, .scratch = scratch}), "keep the best k");
    launch(weigh, batch * most_k, stream, best_logits.data(), ks.data(), weights.data());
    check(find_nuclei({stream, scratch}), "find the nuclei");
    check(add_up({stream, scratch}), "add up the weights");
    launch(draw, batch, stream, weights.data(), nuclei.data(), best_tokens.data(), uniforms.data(), tokens.data());
  });

  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform;
  for (int position = 0; position < 2; ++position) {
    const std::vector<float> host_logits = some_logits(random);
    const std::vector<int> host_ks{50, 1 + 9 * position, most_k, 40};
    const std::vector<float> host_ps{0.9F, 0.95F, 0.5F + 0.3F * static_cast<float>(position), 1};
    const std::vector<float> host_uniforms{uniform(random), uniform(random), uniform(random), std::nextafter(1.F, 0.F)};
    logits.assign(host_logits);
    ks.assign(host_ks);
    ps.assign(host_ps);
    uniforms.assign(host_uniforms);
    step.run();

    const std::vector<int> sizes = nuclei.to_host();
    const std::vector<int> drawn = tokens.to_host();
    for (unsigned row = 0; row < batch; ++row) {
      check_row(&host_logits[row * vocabulary], {host_ks[row], host_ps[row], host_uniforms[row]}, sizes[row],
                drawn[row]);
      std::printf("Step %d, row %u: token %5d, from a nucleus of %3d among the best %3d.\n", position, row, drawn[row],
                  sizes[row], host_ks[row]);
    }
  }
}

}  // namespace
}  // namespace example

int main() { example::decode(); }
