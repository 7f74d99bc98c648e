// A framework's array as DLPack describes it, and the framework's operations that a call needs. The Python side of
// those is `Adapter` in wavesort/_frameworks.py.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "request.hpp"

namespace wavesort::python {

namespace nb = nanobind;
using dimensions = std::vector<std::int64_t>;

inline constexpr std::string_view platform = WAVESORT_PYTHON_PLATFORM;
inline constexpr std::array<std::string_view, 13> dtype_names{"bool",     "int8",    "int16",  "int32",  "int64",
                                                              "uint8",    "uint16",  "uint32", "uint64", "float16",
                                                              "bfloat16", "float32", "float64"};

inline std::string name_of(dtype type) { return std::string(dtype_names[static_cast<std::size_t>(type)]); }

[[noreturn]] inline void raise_type_error(const std::string& message) { throw nb::type_error(message.c_str()); }
[[noreturn]] inline void raise_value_error(const std::string& message) { throw nb::value_error(message.c_str()); }

inline dimensions dense_strides(const dimensions& shape) {
  dimensions strides(shape.size(), 1);
  for (std::size_t i = shape.size(); i > 1; --i)
    strides[i - 2] = strides[i - 1] * std::max<std::int64_t>(shape[i - 1], 1);
  return strides;
}

inline nb::tuple tuple_of(const dimensions& numbers) { return nb::tuple(nb::cast(numbers)); }

struct array {
  nb::object object;
  nb::ndarray<nb::ro> memory;  ///< not valid for a placeholder, which has only a shape and a dtype
  dtype type = dtype::boolean;
  dimensions shape;
  dimensions strides;  ///< in items

  [[nodiscard]] void* data() const { return memory.is_valid() ? const_cast<void*>(memory.data()) : nullptr; }

  [[nodiscard]] std::int64_t size() const {
    std::int64_t items = 1;
    for (const std::int64_t length : shape) items *= length;
    return items;
  }

  /// Strides mean nothing in an empty array, or for a dimension of one.
  [[nodiscard]] bool has_strides(const dimensions& wanted) const {
    if (size() == 0) return true;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if (shape[i] != 1 && strides[i] != wanted[i]) return false;
    }
    return true;
  }
  [[nodiscard]] bool is_aligned() const { return reinterpret_cast<std::uintptr_t>(data()) % bytes_of(type) == 0; }
  [[nodiscard]] bool is_dense() const { return has_strides(dense_strides(shape)); }
};

struct allocation {
  nb::object object;
  void* data = nullptr;
};

/// The names of the dtypes, and of the adapter's members that every call uses. A C string would be decoded and hashed
/// each time.
struct adapter_names {
  nb::handle array_type = PyUnicode_InternFromString("array_type");
  nb::handle exporter = PyUnicode_InternFromString("export");
  nb::handle empty = PyUnicode_InternFromString("empty");
  nb::handle stream = PyUnicode_InternFromString("stream");
  std::array<nb::handle, dtype_names.size()> dtypes;

  adapter_names() {
    for (std::size_t i = 0; i < dtypes.size(); ++i)
      dtypes[i] = PyUnicode_InternFromString(name_of(static_cast<dtype>(i)).c_str());
  }
};

inline const adapter_names& names() {
  static const adapter_names all;
  return all;
}

class framework {
 public:
  explicit framework(nb::handle adapter) : adapter_(adapter) {}

  /// Describes the caller's argument `name`, which must be this framework's array and on a device that we can use.
  [[nodiscard]] array argument(const char* name, nb::handle object) const {
    if (!nb::isinstance(object, adapter_.attr(names().array_type))) {
      raise_type_error(std::string(name) + " must be the same kind of array as x, but is a " +
                       nb::inst_name(object).c_str());
    }
    array described = describe(name, nb::borrow(object));
    if (described.memory.is_valid()) check_device(name, described.memory.device_type());
    return described;
  }

  /// Returns `source` if it is dense and aligned, and otherwise a copy that is.
  [[nodiscard]] array dense(array source) const {
    if (source.is_dense() && source.is_aligned()) return source;
    return describe("a copy", adapter_.attr("copy")(source.object));
  }

  /// A new dense array on the device of `like`.
  [[nodiscard]] allocation empty(const array& like, const dimensions& shape, dtype type) const {
    const nb::handle name = type == like.type ? nb::handle(Py_None) : names().dtypes[static_cast<std::size_t>(type)];
    const nb::object result =
        adapter_.attr(names().empty)(like.object, tuple_of(shape), tuple_of(dense_strides(shape)), name);
    return {result[0], reinterpret_cast<void*>(nb::cast<std::uintptr_t>(result[1]))};
  }

  [[nodiscard]] nb::object permute(const allocation& source, const dimensions& order) const {
    return adapter_.attr("permute")(source.object, order);
  }

  [[nodiscard]] void* stream(const array& on) const {
    if (platform == "emulator") return nullptr;
    return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(adapter_.attr(names().stream)(on.memory.device_id())));
  }

 private:
  [[nodiscard]] array describe(const char* name, nb::object object) const {
    nb::object exported;
    try {
      exported = adapter_.attr(names().exporter)(object);
    } catch (nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      nb::raise_from(error, PyExc_TypeError, "%s cannot be passed by DLPack: %s", name, nb::str(error.value()).c_str());
    }
    array described;
    described.object = std::move(object);
    if (nb::isinstance<nb::tuple>(exported)) {
      described.shape = nb::cast<dimensions>(exported[0]);
      described.strides = dense_strides(described.shape);
      described.type = dtype_named(name, nb::cast<std::string_view>(exported[1]));
      return described;
    }
    const auto& memory = described.memory = nb::cast<nb::ndarray<nb::ro>>(exported, false);
    described.shape.assign(memory.shape_ptr(), memory.shape_ptr() + memory.ndim());
    described.strides.assign(memory.stride_ptr(), memory.stride_ptr() + memory.ndim());
    described.type = dtype_of(name, described);
    return described;
  }

  static dtype dtype_named(const char* name, std::string_view type) {
    const auto* const found = std::find(dtype_names.begin(), dtype_names.end(), type);
    if (found != dtype_names.end()) return static_cast<dtype>(found - dtype_names.begin());
    raise_type_error(std::string(name) + " has the dtype " + std::string(type) +
                     ", but wavesort takes only bool, integers, float16, bfloat16, float32 and float64");
  }

  static dtype dtype_of(const char* name, const array& source) {
    using enum nb::dlpack::dtype_code;
    constexpr std::array codes{Bool, Int, Int, Int, Int, UInt, UInt, UInt, UInt, Float, Bfloat, Float, Float};
    const nb::dlpack::dtype given = source.memory.dtype();
    for (std::size_t i = 0; i < codes.size(); ++i) {
      const auto type = static_cast<dtype>(i);
      if (given.code == static_cast<std::uint8_t>(codes[i]) && given.bits == 8 * bytes_of(type) && given.lanes == 1)
        return type;
    }
    return dtype_named(name, nb::str(nb::handle(source.object.attr("dtype"))).c_str());
  }

  static void check_device(const char* name, int type) {
    const std::string_view needed = type == nb::device::cpu::value    ? "emulator"
                                    : type == nb::device::rocm::value ? "amd"
                                    : type == nb::device::cuda::value || type == nb::device::cuda_managed::value
                                        ? "nvidia"
                                        : "";
    if (needed == platform) return;
    const auto device_of = [](std::string_view on) -> std::string {
      return on == "emulator" ? "the CPU"
             : on == "amd"    ? "an AMD GPU"
             : on == "nvidia" ? "an NVIDIA GPU"
                              : "another device";
    };
    raise_type_error(std::string(name) + " is on " + device_of(needed) +
                     ", but this wavesort was built for the platform " + std::string(platform) +
                     ", and takes only arrays on " + device_of(platform));
  }

  nb::handle adapter_;
};

}  // namespace wavesort::python
