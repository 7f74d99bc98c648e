// A few dozen small calls that between them use every public device function and reach every kernel. A property that
// all the functions share is tested once, on each of these.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "support/device.hpp"
#include "support/random.hpp"

namespace wavesort::test {

/// One call, with all the memory that it needs.
class checked_call {
 public:
  virtual ~checked_call() = default;

  /// Writes an input that depends on `salt`. Scratch stays as it is.
  virtual void load(u64 salt) = 0;
  [[nodiscard]] virtual hipError_t enqueue(hipStream_t stream) = 0;
  /// Whether the output is the standard library's for the last input, and nothing round it was written.
  [[nodiscard]] virtual testing::AssertionResult is_right() const = 0;
};

struct tour_stop {
  std::string name;
  std::function<std::unique_ptr<checked_call>()> prepare;

  friend std::ostream& operator<<(std::ostream& out, const tour_stop& stop) { return out << stop.name; }
};

/// Every function, in tiny shapes.
std::vector<tour_stop> short_tour();

/// That, the tuned shapes, and the paths that only some types take.
std::vector<tour_stop> whole_tour();

}  // namespace wavesort::test
