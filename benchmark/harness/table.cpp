#include "harness/table.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace bench {
namespace {

constexpr int name_width = 32;

void print_mean(const std::string& name, const std::vector<double>& ratios) {
  if (ratios.empty()) return;
  double sum_of_logs = 0;
  for (const double each : ratios) sum_of_logs += std::log(each);
  std::printf("%-12s %5zu %15.2f %7.2f\n", name.c_str(), ratios.size(),
              std::exp(sum_of_logs / static_cast<double>(ratios.size())),
              *std::min_element(ratios.begin(), ratios.end()));
}

}  // namespace

void table::print_heading(const machine& where) {
  std::printf("%s against %s, on %s, driver %s\n", where.library.c_str(), where.peer.c_str(), where.gpu.c_str(),
              where.driver.c_str());
  std::puts(
      "ratio: the peer's time over ours. copies: our time over a plain copy's. mem: our scratch over the peer's.");
  std::printf("%-*s %8s %8s %6s %6s %5s  ratios if forced\n", name_width, "row (* headline)", "peer ms", "ours ms",
              "ratio", "copies", "mem");
  std::fflush(stdout);
}

void table::add(const std::string& name, const measurement& result, bool headline) {
  const timing& ours = result.ours.front();
  const double speedup = ratio(result.peer, ours);
  const std::string prefix = name.substr(0, name.find('/'));
  auto found = std::find_if(groups_.begin(), groups_.end(), [&](const group& each) { return each.name == prefix; });
  if (found == groups_.end()) found = groups_.insert(found, {.name = prefix, .ratios = {}});
  found->ratios.push_back(speedup);
  if (headline) headline_ratios_.push_back(speedup);

  const double memory = static_cast<double>(ours.scratch_bytes) /
                        static_cast<double>(std::max<std::size_t>(result.peer.scratch_bytes, 1));
  std::printf("%-*s %8.4f %8.4f %6.2f %6.1f ", name_width, (headline ? name + '*' : name).c_str(),
              result.peer.milliseconds, ours.milliseconds, speedup, ours.milliseconds / result.copy_milliseconds);
  // A peer that sorts a small input in one block asks for a token byte.
  if (memory < 99) {
    std::printf("%5.2f ", memory);
  } else {
    std::printf("%5s ", ">99");
  }
  for (const timing& forced : std::span(result.ours).subspan(1)) {
    std::printf(" %s %.2f", forced.name.c_str(), ratio(result.peer, forced));
  }
  std::puts("");
  std::fflush(stdout);
}

void table::add_skipped(const std::string& name, const char* reason) {
  ++skips_;
  std::printf("%-*s skipped: %s\n", name_width, name.c_str(), reason);
}

void table::add_failed(const std::string& name, const char* reason) {
  ++failures_;
  std::printf("%-*s FAILED: %s\n", name_width, name.c_str(), reason);
  std::fflush(stdout);
}

void table::print_summary() const {
  std::printf("\n%-12s %5s %15s %7s\n", "ratios", "rows", "geometric mean", "lowest");
  std::vector<double> all;
  for (const group& each : groups_) {
    print_mean(each.name, each.ratios);
    all.insert(all.end(), each.ratios.begin(), each.ratios.end());
  }
  print_mean("* headline", headline_ratios_);
  print_mean("all", all);
  std::printf("%zu rows matched the peer byte for byte, %zu failed, %zu were skipped\n", all.size(), failures_, skips_);
}

}  // namespace bench
