#include "harness/measure.hpp"

#include <algorithm>
#include <stdexcept>

namespace bench {
namespace {

// Short runs are the noisy ones, so the count of runs follows a time budget.
double median_milliseconds(const std::function<void()>& work, double budget,
                           const std::function<void()>& reload = nullptr) {
  constexpr std::size_t fewest = 3;
  constexpr std::size_t most = 51;
  std::vector<double> times;
  double spent = 0;
  while (times.size() < fewest || times.size() % 2 == 0 || (spent < budget && times.size() < most)) {
    if (reload) reload();
    spent += times.emplace_back(milliseconds(work));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

std::size_t scratch_bytes(const contender& entry) {
  std::size_t bytes = 0;
  check(entry.run(nullptr, bytes), "size the scratch of " + entry.name);
  return bytes;
}

class referee {
 public:
  referee(const comparison& row, arena& memory) : outputs_(row.outputs), budget_(row.budget_milliseconds) {
    std::size_t most = 1;
    for (const contender& entry : row.ours) most = std::max(most, scratch_bytes(entry));
    for (const contender& entry : row.peers) most = std::max(most, scratch_bytes(entry));
    for (const contender& entry : row.others) most = std::max(most, scratch_bytes(entry));
    scratch_ = memory.take(most);
    for (const buffer output : outputs_) expected_.push_back(memory.take(output.size()));
  }

  // The first contender sets the expected output. A warm-up on spoiled buffers shows that each writes all of it, and
  // the second check that it also does so on the scratch that its own last run left.
  timing time(const contender& entry, bool is_compared = true) {
    std::size_t bytes = scratch_bytes(entry);
    const std::string action = "run " + entry.name;
    const auto work = [&] { check(entry.run(scratch_.data(), bytes), action); };
    fill(scratch_, 0xa5);
    for (const buffer output : outputs_) fill(output, 0x5a);
    if (entry.reload) entry.reload();
    work();
    if (entry.deliver) entry.deliver();
    if (is_compared && reference_.empty()) {
      reference_ = entry.name;
      copy_all(outputs_, expected_);
    }
    if (is_compared) verify(entry.name);
    const double median = median_milliseconds(work, budget_, entry.reload) / entry.calls;
    if (entry.deliver) entry.deliver();
    if (is_compared) verify(entry.name);
    return {.name = entry.name, .milliseconds = median, .scratch_bytes = bytes, .easier_layout = bool{entry.deliver}};
  }

  double time_copy() {
    return median_milliseconds([&] { copy_all(expected_, outputs_); }, budget_);
  }

 private:
  static void copy_all(const std::vector<buffer>& from, const std::vector<buffer>& to) {
    for (std::size_t i = 0; i < from.size(); ++i) copy(from[i], to[i]);
  }

  void verify(const std::string& name) const {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const std::size_t at = first_difference(outputs_[i], expected_[i]);
      if (at != outputs_[i].size()) {
        throw std::runtime_error(name + " differs from " + reference_ + " in output " + std::to_string(i) +
                                 " at byte " + std::to_string(at));
      }
    }
  }

  std::vector<buffer> outputs_;
  double budget_;
  std::vector<buffer> expected_;
  buffer scratch_;
  std::string reference_;
};

}  // namespace

measurement measure(const comparison& row, arena& memory) {
  if (row.ours.empty() || row.peers.empty() || row.outputs.empty()) {
    throw std::invalid_argument("a row needs a contender on each side, and an output");
  }
  referee judge(row, memory);
  measurement result{
      .items = row.items, .ours = {}, .peer = judge.time(row.peers.front(), row.compares_peers), .others = {}};
  for (const contender& entry : std::span(row.peers).subspan(1)) {
    const timing other = judge.time(entry, row.compares_peers);
    if (other.milliseconds < result.peer.milliseconds) result.peer = other;
  }
  if (!row.compares_peers) judge.time(row.ours.back());
  for (const contender& entry : row.ours) result.ours.push_back(judge.time(entry));
  for (const contender& entry : row.others) result.others.push_back(judge.time(entry, false));
  result.copy_milliseconds = judge.time_copy();
  return result;
}

void warm_up(arena& memory) {
  const buffer from = memory.take(std::size_t{64} << 20);
  const buffer to = memory.take(from.size());
  double spent = 0;
  while (spent < 200) spent += milliseconds([&] { copy(from, to); });
}

}  // namespace bench
