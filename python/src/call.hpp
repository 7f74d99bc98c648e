// The steps that every Python function shares: check the arrays, choose a layout, allocate the outputs and the scratch
// from the framework, and launch.
#pragma once

#include "layout.hpp"

namespace wavesort::python {

inline std::string text_of(const dimensions& shape) { return nb::repr(tuple_of(shape)).c_str(); }

/// The arguments that every function has. An optional array that is absent is None.
struct common_arguments {
  nb::handle adapter;
  nb::handle x;
  nb::handle lengths;
  nb::handle offsets;
  std::int64_t axis;
};

class python_call {
 public:
  request library_call;

  /// `y` holds the values of `sort_pairs`, or is None. `has_entry_per_group` says that `k` or `p` is an array.
  python_call(function what, const common_arguments& given, nb::handle y = nb::none(), bool has_entry_per_group = false)
      : framework_(given.adapter), x_(framework_.argument("x", given.x)), axis_(checked_axis(given.axis)) {
    if (!y.is_none()) {
      y_ = on_device_of_x("y", y);
      if (y_->shape != x_.shape)
        raise_value_error("y has the shape " + text_of(y_->shape) + ", but x has " + text_of(x_.shape));
    }
    choose_layout(!given.lengths.is_none(), has_entry_per_group);
    library_call.what = what;
    library_call.key_type = x_.type;
    library_call.keys_in = x_.data();
    if (y_) library_call.values_in = y_->data();
    if (!given.lengths.is_none() && !given.offsets.is_none()) raise_value_error("give lengths or offsets, not both");
    if (!given.lengths.is_none()) take_lengths(given.lengths);
    if (!given.offsets.is_none()) take_offsets(given.offsets);
  }

  [[nodiscard]] std::int64_t length() const { return x_.shape[static_cast<std::size_t>(axis_)]; }

  /// Takes an array with one entry for each group. It may have the shape of the groups, or be flat.
  const array& entry_per_group(const char* name, nb::handle object) {
    const array& entries = kept_.emplace_back(framework_.dense(on_device_of_x(name, object)));
    dimensions wanted = x_.shape;
    wanted.erase(wanted.begin() + axis_);
    const dimensions flat{static_cast<std::int64_t>(library_call.groups.count())};
    if (library_call.groups.offsets.exists()) wanted = flat;
    if (entries.shape != wanted && entries.shape != flat) {
      raise_value_error(std::string(name) + " has the shape " + text_of(entries.shape) +
                        ", but must have one entry for each group, in the shape " + text_of(wanted));
    }
    return entries;
  }

  static integers integers_of(const char* name, const array& source) {
    if (!is_integer(source.type))
      raise_type_error(std::string(name) + " must hold integers, but has the dtype " + name_of(source.type));
    return {source.data(), source.type};
  }

  /// An output has `width` entries along the axis, or lacks the axis if there is no `width`. Its dimensions lie in
  /// memory in the order of x's.
  void add_keys_output(std::optional<std::int64_t> width) { library_call.keys_out = add_output(x_.type, width); }
  void add_values_output(dtype type, std::optional<std::int64_t> width) {
    library_call.value_bytes = bytes_of(type);
    library_call.values_out = add_output(type, width);
  }
  void add_counts_output(dtype type) { library_call.counts = add_output(type, std::nullopt); }
  [[nodiscard]] dtype value_type() const { return y_ ? y_->type : x_.type; }

  /// Returns the outputs. With placeholders it allocates the same arrays, and launches nothing.
  nb::tuple finish() {
    const std::size_t bytes = scratch_size(library_call);
    if (!has_items_to_write_) return nb::tuple(outputs_);
    const allocation scratch =
        bytes == 0 ? allocation{} : framework_.empty(x_, {static_cast<std::int64_t>(bytes)}, dtype::uint8);
    if (x_.memory.is_valid()) {
      void* const stream = framework_.stream(x_);
      const int device = platform == "emulator" ? 0 : x_.memory.device_id();
      const nb::gil_scoped_release released;
      run(library_call, device, stream, scratch.data, bytes);
    }
    return nb::tuple(outputs_);
  }

 private:
  [[nodiscard]] std::int64_t checked_axis(std::int64_t axis) const {
    const auto count = static_cast<std::int64_t>(x_.shape.size());
    if (axis >= -count && axis < count) return axis < 0 ? axis + count : axis;
    raise_value_error("axis " + std::to_string(axis) + " is out of range for an array of " + std::to_string(count) +
                      " dimensions");
  }

  [[nodiscard]] array on_device_of_x(const char* name, nb::handle object) const {
    array other = framework_.argument(name, object);
    if (other.memory.is_valid() && other.memory.device_id() != x_.memory.device_id()) {
      raise_value_error(std::string(name) + " is on device " + std::to_string(other.memory.device_id()) +
                        ", but x is on device " + std::to_string(x_.memory.device_id()));
    }
    return other;
  }

  /// Copies x and y only if no shape of the library describes them as they are.
  void choose_layout(bool is_ragged, bool has_entry_per_group) {
    std::optional<layout> found = layout_of(x_, axis_);
    const bool is_usable = found && (!y_ || (y_->has_strides(x_.strides) && y_->is_aligned())) &&
                           (!is_ragged || x_.is_dense()) &&
                           (!has_entry_per_group || found->keeps_order_of_groups(x_.shape, axis_));
    if (!is_usable) {
      x_ = framework_.dense(std::move(x_));
      if (y_) y_ = framework_.dense(std::move(*y_));
      found = layout_of(x_, axis_);
    }
    if (!found) throw std::runtime_error("the framework's copy of x is not dense");
    order_ = std::move(found->order);
    library_call.groups = found->groups;
  }

  void take_lengths(nb::handle lengths) {
    if (axis_ + 1 != static_cast<std::int64_t>(x_.shape.size()))
      raise_value_error("lengths needs the last axis, but axis is " + std::to_string(axis_));
    library_call.groups.lengths = integers_of("lengths", entry_per_group("lengths", lengths));
  }

  void take_offsets(nb::handle object) {
    if (x_.shape.size() != 1)
      raise_value_error("offsets needs an x of one dimension, but its shape is " + text_of(x_.shape));
    const array& offsets = kept_.emplace_back(framework_.dense(on_device_of_x("offsets", object)));
    if (offsets.shape.size() != 1 || offsets.size() == 0) {
      raise_value_error(
          "offsets must have one dimension, with one more entry than there are segments, but its shape is " +
          text_of(offsets.shape));
    }
    library_call.groups.offsets = integers_of("offsets", offsets);
    library_call.groups.segments = static_cast<std::uint64_t>(offsets.size() - 1);
  }

  void* add_output(dtype type, std::optional<std::int64_t> width) {
    dimensions shape = x_.shape;
    dimensions order = order_;
    if (width) {
      shape[static_cast<std::size_t>(axis_)] = *width;
    } else {
      shape.erase(shape.begin() + axis_);
      std::erase(order, axis_);
      for (std::int64_t& d : order) d -= d > axis_ ? 1 : 0;
    }
    const bool is_permuted = !is_row_major(shape, order);
    dimensions inverse(is_permuted ? order.size() : 0);
    if (is_permuted) {
      const dimensions logical = shape;
      for (std::size_t i = 0; i < order.size(); ++i) {
        shape[i] = logical[static_cast<std::size_t>(order[i])];
        inverse[static_cast<std::size_t>(order[i])] = static_cast<std::int64_t>(i);
      }
    }
    const bool is_per_segment = library_call.groups.offsets.exists() && library_call.is_selection();
    if (is_per_segment) shape.insert(shape.begin(), static_cast<std::int64_t>(library_call.groups.segments));

    const allocation output = framework_.empty(x_, shape, type);
    has_items_to_write_ = !is_empty(shape);
    outputs_.append(is_permuted ? framework_.permute(output, inverse) : output.object);
    return output.data;
  }

  framework framework_;
  array x_;
  std::int64_t axis_;
  std::optional<array> y_;
  dimensions order_;
  std::vector<array> kept_;  ///< the other arguments, or their copies, which must live until the launch
  nb::list outputs_;
  bool has_items_to_write_ = false;
};

}  // namespace wavesort::python
