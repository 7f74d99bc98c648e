#include "harness/table.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace bench {
namespace {

constexpr int name_width = 44;
constexpr int group_width = 22;
constexpr std::size_t worst_rows = 10;

std::string without_last_part(const std::string& name) { return name.substr(0, name.rfind('/')); }

}  // namespace

void table::group::add(const std::string& row, double ratio) {
  ++rows;
  sum_of_logs += std::log(ratio);
  if (rows == 1 || ratio < lowest) {
    lowest = ratio;
    worst_row = row;
  }
}

void table::group::print() const {
  if (rows == 0) return;
  std::printf("%-*s %5zu %15.2f %7.2f  %s\n", group_width, name.c_str(), rows,
              std::exp(sum_of_logs / static_cast<double>(rows)), lowest, worst_row.c_str());
}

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
  const std::string prefix = without_last_part(without_last_part(name));
  auto found = std::find_if(groups_.begin(), groups_.end(), [&](const group& each) { return each.name == prefix; });
  if (found == groups_.end()) found = groups_.insert(found, group(prefix));
  found->add(name, speedup);
  if (headline) headline_.add(name, speedup);
  all_.add(name, speedup);
  ratios_.emplace_back(speedup, name);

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
    if (forced.easier_layout) {
      std::printf(" (%.1f copies less)", (ours.milliseconds - forced.milliseconds) / result.copy_milliseconds);
    }
  }
  for (const timing& other : result.others) std::printf(" against %s %.2f", other.name.c_str(), ratio(other, ours));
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
  std::printf("\n%-*s %5s %15s %7s  %s\n", group_width, "ratios", "rows", "geometric mean", "lowest", "in the row");
  for (const group& each : groups_) each.print();
  headline_.print();
  all_.print();

  std::vector<std::pair<double, std::string>> worst(std::min(ratios_.size(), worst_rows));
  std::partial_sort_copy(ratios_.begin(), ratios_.end(), worst.begin(), worst.end());
  std::printf("\nthe %zu worst rows\n", worst.size());
  for (const auto& [speedup, name] : worst) std::printf("%7.2f  %s\n", speedup, name.c_str());
  std::printf("%zu rows matched the peer byte for byte, %zu failed, %zu were skipped\n", all_.rows, failures_, skips_);
}

}  // namespace bench
