// Each kind of shape, with where its groups lie.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <vector>
#include <wavesort/device/call_options.hpp>
#include <wavesort/device/shapes.hpp>

#include "support/device.hpp"
#include "support/random.hpp"

namespace wavesort::test {

struct group {
  std::size_t first;
  std::size_t length;
  std::size_t step = 1;

  [[nodiscard]] std::size_t operator[](std::size_t place) const { return first + place * step; }

  template <class T>
  [[nodiscard]] std::vector<T> of(const std::vector<T>& items) const {
    std::vector<T> own(length);
    for (std::size_t i = 0; i < length; ++i) own[i] = items[(*this)[i]];
    return own;
  }
};

inline std::vector<group> rows_of(std::size_t count, std::size_t length, std::size_t stride) {
  std::vector<group> groups(count);
  for (std::size_t i = 0; i < count; ++i) groups[i] = {i * stride, length};
  return groups;
}

/// Groups of these lengths, each `gap` after the last.
inline std::vector<group> groups_of(const std::vector<std::size_t>& lengths, std::size_t gap = 0) {
  std::vector<group> groups;
  groups.reserve(lengths.size());
  for (const std::size_t length : lengths) {
    groups.push_back({groups.empty() ? 0 : groups.back().first + groups.back().length + gap, length});
  }
  return groups;
}

/// The groups in an input, and in an output that is as long.
struct laid_out {
  std::vector<group> in;
  std::vector<group> out = in;
  std::size_t in_size = 0;
  std::size_t out_size = in_size;
  std::size_t capacity = in.size();  ///< the groups that a dense output has room for
  std::size_t inner = 1;

  /// Group `g` of an array with `width` items a group.
  [[nodiscard]] group dense(std::size_t g, std::size_t width) const {
    return {g / inner * width * inner + g % inner, width, inner};
  }

  friend std::ostream& operator<<(std::ostream& text, const laid_out& groups) {
    text << groups.in.size() << " groups in " << groups.in_size << " items, inner " << groups.inner << ", lengths";
    for (std::size_t g = 0; g < std::min<std::size_t>(groups.in.size(), 8); ++g) text << ' ' << groups.in[g].length;
    return text;
  }
};

/// As often just at a power of two, where the library's limits lie, as anywhere else.
inline std::size_t some_length(std::size_t most, random_source& random) {
  const std::size_t length = random.length_up_to(most);
  return random.one_in(2) ? length : std::bit_floor(length) + random.below(2);
}

struct some_array : laid_out {
  explicit some_array(std::size_t n) : laid_out{.in = {{0, n}}, .in_size = n} {}
  some_array(std::size_t most, random_source& random) : some_array(some_length(most, random)) {}

  [[nodiscard]] std::size_t shape() const { return in_size; }
};

struct some_count : laid_out {
  device_array<int> live{1};

  some_count(std::size_t most, random_source& random) : laid_out{.in = {{0, 0}}, .in_size = some_length(most, random)} {
    set(random.one_in(3) ? in_size : random.length_up_to(in_size));
  }

  void set(std::size_t count) {
    in[0].length = out[0].length = count;
    const auto number = static_cast<int>(count);
    live.buffer().write(&number);
  }
  [[nodiscard]] device_count shape() const { return {live.data(), in_size}; }
};

struct some_rows : laid_out {
  std::size_t length;
  std::size_t in_stride;
  std::size_t out_stride;

  some_rows(std::size_t most, random_source& random)
      : length(some_length(most, random)), in_stride(length + random.below(3)), out_stride(length + random.below(3)) {
    capacity = random.length_up_to(std::clamp<std::size_t>(most / (length + 1), 3, 300));
    in = rows_of(capacity, length, in_stride);
    out = rows_of(capacity, length, out_stride);
    in_size = capacity * in_stride;
    out_size = capacity * out_stride;
  }

  [[nodiscard]] rows shape() const { return {capacity, length, in_stride, out_stride}; }
};

/// The shape for a call that writes `width` items a group. Rows say so, or have one stride.
auto dense_shape(const auto& groups, std::size_t /*width*/) { return groups.shape(); }
inline rows dense_shape(const some_rows& groups, std::size_t width) {
  if (groups.out_stride == groups.length) return {groups.capacity, groups.length, groups.in_stride, width};
  return {groups.capacity, groups.length, groups.in_stride};
}

struct some_axis : laid_out {
  std::size_t length = 0;

  some_axis(std::size_t outer, std::size_t items, std::size_t lines) { lay_out(outer, items, lines); }
  some_axis(std::size_t most, random_source& random) {
    const std::size_t items = some_length(most / 2, random);
    const std::size_t lines = 1 + random.below(items < 300 ? 9 : 3);
    lay_out(1 + random.below(2), items, lines);
  }

  [[nodiscard]] axis shape() const { return {capacity / inner, length, inner}; }

 private:
  void lay_out(std::size_t outer, std::size_t items, std::size_t lines) {
    length = items;
    inner = lines;
    capacity = outer * inner;
    for (std::size_t g = 0; g < capacity; ++g) in.push_back(dense(g, length));
    out = in;
    in_size = out_size = capacity * length;
  }
};

/// Some of their lengths on the device are out of range.
struct some_ragged_rows : laid_out {
  std::size_t stride;
  device_array<int> lengths;

  some_ragged_rows(std::size_t count, std::size_t each)
      : laid_out{.in = rows_of(count, 0, each), .in_size = count * each},
        stride(each),
        lengths(std::vector<int>(count)) {}
  some_ragged_rows(std::size_t most, random_source& random)
      : some_ragged_rows(most, random.one_in(2) ? most : some_length(most, random), random) {}

  void draw_lengths(random_source& random) {
    std::vector<int> given(capacity);
    for (std::size_t g = 0; g < capacity; ++g) {
      const std::size_t length = random.one_in(2) ? random.below(stride + 1) : random.length_up_to(stride);
      in[g].length = out[g].length = random.one_in(5) ? stride : length;
      given[g] = static_cast<int>(in[g].length);
      if (random.one_in(2)) given[g] += in[g].length == 0 ? -7 : in[g].length == stride ? 7 : 0;
    }
    lengths.buffer().write(given.data());
  }

  [[nodiscard]] ragged_rows shape() const { return {capacity, stride, lengths.data()}; }

 private:
  some_ragged_rows(std::size_t most, std::size_t each, random_source& random)
      : some_ragged_rows(
            1 + random.length_up_to(std::clamp<std::size_t>(std::max<std::size_t>(most, 4000) / (each + 1), 2, 300)),
            each) {
    draw_lengths(random);
  }
};

/// Their number is on the device, and may leave the last of them out.
struct some_segments : laid_out {
  device_array<int> bounds;
  device_array<int> live;

  explicit some_segments(const std::vector<group>& groups, std::size_t left_out = 0)
      : bounds(2 * groups.size()), live(std::vector{static_cast<int>(groups.size() - left_out)}) {
    capacity = groups.size();
    std::vector<int> offsets(2 * capacity);
    for (std::size_t g = 0; g < capacity; ++g) {
      const bool ends_before_it_begins = groups[g].length == 0 && g % 2 != 0;
      offsets[g] = static_cast<int>(groups[g].first);
      offsets[capacity + g] = static_cast<int>(groups[g][groups[g].length]) - (ends_before_it_begins ? 1 : 0);
      in_size = out_size = std::max(in_size, groups[g][groups[g].length]);
    }
    bounds.buffer().write(offsets.data());
    out = in = std::vector(groups.begin(), groups.end() - static_cast<std::ptrdiff_t>(left_out));
  }
  some_segments(std::size_t most, random_source& random) : some_segments(shuffled(most, random), random.below(2)) {}

  [[nodiscard]] segments<int*, int*> shape() const {
    if (in.size() == capacity) return {in_size, capacity, bounds.data(), bounds.data() + capacity};
    return {in_size, device_count{live.data(), capacity}, bounds.data(), bounds.data() + capacity};
  }

 private:
  static std::vector<group> shuffled(std::size_t most, random_source& random) {
    std::vector<std::size_t> lengths(random.one_in(3) ? 400 : 1 + random.below(6));
    const std::size_t usual = lengths.size() > 6 ? random.length_up_to(most / 100) : most;
    for (std::size_t& length : lengths) length = some_length(random.one_in(150) ? most : usual, random);
    std::vector<group> groups = groups_of(lengths, random.below(3));
    random.shuffle(groups);
    return groups;
  }
};

/// Segments that overlap, for the functions that only read them: windows that slide by one step, beside some of any
/// length anywhere. They hold up to about `total` items between them.
inline std::vector<group> some_windows(std::size_t longest, std::size_t total, random_source& random) {
  const std::size_t length = 1 + (random.one_in(2) ? some_length(longest, random) : random.below(longest));
  const std::size_t count = 2 + random.length_up_to(std::min(total / length, total / 200));
  std::vector<group> windows = rows_of(count, length, random.length_up_to(length / 4));
  const std::size_t n = std::max(windows.back()[length], random.length_up_to(longest));
  for (u64 others = random.below(4); others != 0; --others) {
    const std::size_t own = random.one_in(2) ? n : some_length(n - 1, random);
    windows.push_back({random.below(n - own + 1), own});
  }
  if (random.one_in(2)) random.shuffle(windows);
  return windows;
}

/// An output, with what it should come to hold. What is not set there must stay as it was.
template <class T>
class expected_array {
 public:
  explicit expected_array(std::size_t count) : items_(count, filled()), on_device_(items_) {}

  [[nodiscard]] T* data() const { return on_device_.data(); }
  T& operator[](std::size_t i) { return items_[i]; }
  /// Makes it hold that now, to serve as an input too.
  void upload() const { on_device_.buffer().write(items_.data()); }

  [[nodiscard]] testing::AssertionResult is_met() const {
    const std::vector<T> found = on_device_.read();
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (bytes_of(found[i]) != bytes_of(items_[i])) {
        return testing::AssertionFailure() << "item " << i << " is " << testing::PrintToString(found[i]) << " and not "
                                           << testing::PrintToString(items_[i]);
      }
    }
    return on_device_.guards_intact() ? testing::AssertionSuccess() : testing::AssertionFailure() << "it was overrun";
  }

 private:
  using bytes = std::array<std::byte, sizeof(T)>;

  static bytes bytes_of(const T& item) { return detail::copy_bits<bytes>(item); }
  static T filled() {
    bytes all{};
    all.fill(device_buffer::filler);
    return detail::copy_bits<T>(all);
  }

  std::vector<T> items_;
  device_array<T> on_device_;
};

/// The message of a call that was refused.
inline std::string refusal(hipError_t error) { return error == hipErrorInvalidValue ? last_error_message() : "none"; }

/// Submits a one-call function, given as `call(call_options)`, as `submit_with_scratch` does. One in four is captured.
template <class Call>
void submit_call(random_source& random, Call call) {
  submit_with_scratch(random.one_in(4) ? submission::captured : submission::direct,
                      [&](void* scratch, std::size_t& bytes, hipStream_t stream) {
                        return call(call_options{stream, {scratch, bytes}, scratch == nullptr ? &bytes : nullptr});
                      });
}

}  // namespace wavesort::test
