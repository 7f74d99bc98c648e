#include <benchmark/benchmark.h>

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <map>
#include <optional>
#include <utility>

#include "harness/measure.hpp"
#include "harness/rows.hpp"
#include "harness/table.hpp"

namespace bench {
namespace {

struct row {
  std::string name;
  std::function<comparison(arena&)> prepare;
  bool headline = false;
};

std::multimap<std::string, void (*)()>& groups() {
  static std::multimap<std::string, void (*)()> registered;
  return registered;
}

std::vector<row>& rows() {
  static std::vector<row> registered;
  return registered;
}

void set_counters(benchmark::State& state, const measurement& result) {
  const timing& ours = result.ours.front();
  state.SetLabel(result.peer.name);
  state.counters["items"] = static_cast<double>(result.items);
  state.counters["peer_ms"] = result.peer.milliseconds;
  state.counters["copy_ms"] = result.copy_milliseconds;
  state.counters["ratio_to_peer"] = ratio(result.peer, ours);
  state.counters["copies"] = ours.milliseconds / result.copy_milliseconds;
  state.counters["scratch_bytes"] = static_cast<double>(ours.scratch_bytes);
  state.counters["peer_scratch_bytes"] = static_cast<double>(result.peer.scratch_bytes);
  for (const timing& each : result.ours) state.counters[each.name + "_ms"] = each.milliseconds;
  for (const timing& each : result.others) state.counters[each.name + "_ms"] = each.milliseconds;
}

// Google Benchmark selects the rows and writes the JSON. As its reporter, this learns when a run starts and ends,
// so listing the rows needs no GPU.
class session : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    const machine where = describe_machine();
    benchmark::AddCustomContext("gpu", where.gpu);
    benchmark::AddCustomContext("driver", where.driver);
    benchmark::AddCustomContext("peer", where.peer);
    benchmark::AddCustomContext("library", where.library);
    table::print_heading(where);
    warm_up(memory());
    return true;
  }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
  void Finalize() override { results_.print_summary(); }

  void run(const row& entry, benchmark::State& state) {
    try {
      memory().clear();
      const measurement result = measure(entry.prepare(memory()), memory());
      while (state.KeepRunning()) state.SetIterationTime(result.ours.front().milliseconds / 1000);
      set_counters(state, result);
      results_.add(entry.name, result, entry.headline);
    } catch (const out_of_room& error) {
      state.SkipWithError(error.what());
      results_.add_skipped(entry.name, error.what());
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
      results_.add_failed(entry.name, error.what());
    }
  }

  [[nodiscard]] bool failed() const { return results_.failed(); }

 private:
  arena& memory() { return memory_ ? *memory_ : memory_.emplace(); }

  std::optional<arena> memory_;
  table results_;
};

bool run_rows() {
  session current;
  for (const auto& group : groups()) group.second();
  for (const row& entry : rows()) {
    // One iteration, whose time is the median of the row's own runs.
    benchmark::RegisterBenchmark(entry.name.c_str(), [&](benchmark::State& state) { current.run(entry, state); })
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  return benchmark::RunSpecifiedBenchmarks(&current) > 0 && !current.failed();
}

}  // namespace

row_group::row_group(const char* name, void (*add_rows)()) noexcept { groups().emplace(name, add_rows); }

void add_row(const std::string& name, std::function<comparison(arena&)> prepare, bool headline) {
  rows().push_back({.name = name, .prepare = std::move(prepare), .headline = headline});
}

std::string size_name(std::size_t n) {
  return n >= 1024 && std::has_single_bit(n) ? "2p" + std::to_string(std::countr_zero(n)) : std::to_string(n);
}

}  // namespace bench

int main(int argc, char** argv) {
  try {
    benchmark::SetBenchmarkFilter("-^sweep/");  // its main ratios are to no peer, so it runs only when it is asked for
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
    return bench::run_rows() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
