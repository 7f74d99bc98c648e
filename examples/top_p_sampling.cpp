// Draws a token for each row of logits: from the `top` likeliest, and of those from the fewest that together have
// probability `top_p`. One graph does it all, and is replayed for each step of decoding.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "device_vector.hpp"

namespace example {
namespace {

constexpr unsigned batch = 4;
constexpr unsigned vocabulary = 30'000;
constexpr unsigned top = 50;
constexpr float top_p = 0.9F;

struct sample {
  unsigned rank;
  unsigned nucleus;  ///< how many tokens it was drawn from
  int token;
};

__global__ void draw(const float* best_logits, const int* best_tokens, const float* uniforms, sample* samples) {
  const unsigned row = thread_index();
  if (row >= batch) return;
  const float* const logits = best_logits + row * top;
  // Walks down the row until it has passed `target`, and returns the mass that it has passed.
  const auto walk = [&](float target, unsigned& rank) {
    float mass = 1;
    for (rank = 0; mass < target && rank + 1 < top;) mass += expf(logits[++rank] - logits[0]);
    return mass;
  };
  unsigned last = 0;
  unsigned rank = 0;
  const float whole = walk(top + 1, last);
  const float nucleus = walk(top_p * whole, last);
  walk(uniforms[row] * nucleus, rank);
  samples[row] = {rank, last + 1, best_tokens[row * top + rank]};
}

void check_row(const float* logits, double uniform, sample drawn) {
  std::vector<int> tokens(vocabulary);
  std::iota(tokens.begin(), tokens.end(), 0);
  std::erase_if(tokens, [&](int token) { return std::isnan(logits[token]); });
  std::stable_sort(tokens.begin(), tokens.end(), [&](int a, int b) { return logits[a] > logits[b]; });
  tokens.resize(top);
  std::vector<double> mass{0};
  for (const int token : tokens) mass.push_back(mass.back() + std::exp(double{logits[token]}));
  const auto reaches = [&](unsigned rank, double target) {
    const double slack = 1e-5 * mass.back();
    return rank < top && mass[rank] - slack <= target && target <= mass[rank + 1] + slack;
  };
  verify(reaches(drawn.nucleus - 1, top_p * mass.back()), "the nucleus is the least that reaches top_p");
  verify(reaches(drawn.rank, uniform * mass[drawn.nucleus]), "the draw follows the probabilities");
  verify(drawn.token == tokens[drawn.rank], "the token is the one of that rank");
}

void decode() {
  const device_vector<float> logits(batch * vocabulary);
  const device_vector<float> uniforms(batch);
  const device_vector<float> best_logits(batch * top);
  const device_vector<int> best_tokens(batch * top);
  const device_vector<sample> samples(batch);

  const auto select = [&](const wavesort::top_k_options& how) {
    return wavesort::top_k(logits.data(), best_logits.data(), best_tokens.data(), wavesort::rows{batch, vocabulary},
                           top, how);
  };
  std::size_t bytes = 0;
  wavesort::scratch_buffer scratch;
  check(select({.scratch_needed = &bytes}), "size the scratch");
  check(scratch.reserve(bytes), "allocate");

  const recorded_graph step([&](hipStream_t stream) {
    check(select({.stream = stream, .scratch = scratch}), "select");
    launch(draw, batch, stream, best_logits.data(), best_tokens.data(), uniforms.data(), samples.data());
  });

  std::mt19937 random(1);
  std::normal_distribution<float> logit(0, 3);
  std::vector<float> host_logits(std::size_t{batch} * vocabulary);
  std::vector<float> host_uniforms(batch);
  for (unsigned position = 0; position < 2; ++position) {
    for (float& each : host_logits) each = random() % 10 == 0 ? -INFINITY : logit(random);  // some tokens are masked
    host_logits[7] = NAN;  // NaNs go last, even in descending order
    for (float& each : host_uniforms) each = std::uniform_real_distribution<float>()(random);
    logits.assign(host_logits);
    uniforms.assign(host_uniforms);
    step.run();

    const std::vector<sample> drawn = samples.to_host();
    for (unsigned row = 0; row < batch; ++row) {
      check_row(&host_logits[row * vocabulary], host_uniforms[row], drawn[row]);
      std::printf("Step %u, row %u: token %5d, of rank %2u in a nucleus of %u.\n", position, row, drawn[row].token,
                  drawn[row].rank, drawn[row].nucleus);
    }
  }
}

}  // namespace
}  // namespace example

int main() { example::decode(); }
