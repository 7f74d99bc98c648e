#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "harness/measure.hpp"

namespace bench {

/// Prints each row as it is measured, which shows progress, and keeps what there is if the GPU hangs.
class table {
 public:
  static void print_heading(const machine& where);
  void add(const std::string& name, const measurement& result, bool headline);
  void add_skipped(const std::string& name, const char* reason);
  void add_failed(const std::string& name, const char* reason);
  void print_summary() const;

  [[nodiscard]] bool failed() const { return failures_ > 0; }

 private:
  struct group {
    explicit group(std::string title) : name(std::move(title)) {}
    void add(const std::string& row, double ratio);
    void print() const;

    std::string name;
    std::size_t rows = 0;
    double sum_of_logs = 0;
    double lowest = 0;
    std::string worst_row;
  };

  std::vector<group> groups_;
  group headline_{"* headline"};
  group all_{"all"};
  std::vector<std::pair<double, std::string>> ratios_;
  std::size_t skips_ = 0;
  std::size_t failures_ = 0;
};

}  // namespace bench
