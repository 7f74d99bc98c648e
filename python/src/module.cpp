// The extension module wavesort._core. wavesort/_core.pyi describes its functions.
#include <nanobind/stl/optional.h>

#include "call.hpp"

namespace wavesort::python {
namespace {

dtype index_type(int bits) { return bits == 64 ? dtype::int64 : dtype::int32; }

/// Refuses a `number` outside [0, `limit`].
std::uint64_t checked_count(const char* name, const nb::int_& number, std::int64_t limit, std::int64_t length) {
  std::int64_t count = 0;
  if (nb::try_cast(number, count) && count >= 0 && count <= limit) return static_cast<std::uint64_t>(count);
  raise_value_error(std::string(name) + " is " + nb::str(number).c_str() + ", which is out of range for an axis of " +
                    std::to_string(length) + " items");
}

/// `index_bits` is zero if no indices are wanted.
nb::tuple sort(const common_arguments& given, nb::handle y, bool descending, bool wants_keys, int index_bits) {
  const function what = !y.is_none()      ? function::sort_pairs
                        : index_bits == 0 ? function::sort
                        : wants_keys      ? function::sort_with_indices
                                          : function::argsort;
  python_call call(what, given, y);
  call.library_call.descending = descending;
  if (wants_keys) call.add_keys_output(call.length());
  if (what != function::sort)
    call.add_values_output(index_bits != 0 ? index_type(index_bits) : call.value_type(), call.length());
  return call.finish();
}

nb::tuple top_k(const common_arguments& given, nb::handle ks, const std::optional<nb::int_>& k, bool largest,
                bool sorted, int index_bits) {
  python_call call(function::top_k, given, nb::none(), !ks.is_none());
  request& asked = call.library_call;
  asked.k =
      checked_count(ks.is_none() ? "k" : "max_k", k.value_or(nb::int_(call.length())), call.length(), call.length());
  if (!ks.is_none()) asked.ks = python_call::integers_of("k", call.entry_per_group("k", ks));
  asked.descending = largest;
  asked.sorted = sorted;
  call.add_keys_output(asked.k);
  call.add_values_output(index_type(index_bits), asked.k);
  return call.finish();
}

nb::tuple select_nth(const common_arguments& given, nb::handle /*unused*/, const nb::int_& rank, bool descending,
                     int index_bits) {
  python_call call(function::select_nth, given);
  call.library_call.k = checked_count("rank", rank, call.length() - 1, call.length());
  call.library_call.descending = descending;
  call.add_keys_output(std::nullopt);
  call.add_values_output(index_type(index_bits), std::nullopt);
  return call.finish();
}

nb::tuple top_p(const common_arguments& given, nb::handle ps, double p, int index_bits) {
  python_call call(function::top_p, given, nb::none(), !ps.is_none());
  request& asked = call.library_call;
  if (!is_float(asked.key_type)) raise_type_error("top_p needs floats, but x has the dtype " + name_of(asked.key_type));
  asked.p = p;
  asked.has_ps = !ps.is_none();
  if (asked.has_ps) {
    const array& fractions = call.entry_per_group("p", ps);
    if (fractions.type != dtype::float32) raise_type_error("p must be float32, but is " + name_of(fractions.type));
    asked.ps = static_cast<const float*>(fractions.data());
  }
  call.add_keys_output(std::nullopt);
  call.add_values_output(index_type(index_bits), std::nullopt);
  call.add_counts_output(index_type(index_bits));
  return call.finish();
}

/// In Python, every function takes an adapter, the arrays (x, one more, lengths, offsets), the axis, and then its own
/// arguments.
template <class... Own>
void define(nb::module_& module, const char* name, nb::tuple (*body)(const common_arguments&, nb::handle, Own...)) {
  module.def(name, [body](nb::handle adapter, const nb::tuple& arrays, std::int64_t axis, Own... own) {
    return body({adapter, arrays[0], arrays[2], arrays[3], axis}, arrays[1], own...);
  });
}

}  // namespace
}  // namespace wavesort::python

NB_MODULE(_core, module) {
  using namespace wavesort::python;  // NOLINT(google-build-using-namespace)
  module.attr("platform") = platform;
  module.attr("version") = WAVESORT_PYTHON_VERSION;
  define(module, "sort", sort);
  define(module, "top_k", top_k);
  define(module, "select_nth", select_nth);
  define(module, "top_p", top_p);
  module.def("address_of",
             [](const nb::ndarray<nb::ro>& array) { return reinterpret_cast<std::uintptr_t>(array.data()); });
  module.def("is_capturing", [](std::uintptr_t stream) { return is_capturing(reinterpret_cast<void*>(stream)); });
  module.def("synchronize", synchronize_devices, nb::call_guard<nb::gil_scoped_release>());
}
