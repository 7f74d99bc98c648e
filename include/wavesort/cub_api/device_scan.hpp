// `DeviceScan`, and the operators that go with it. scan/accumulator.hpp chooses the type of the sums.
#pragma once

#include <wavesort/device/scan.hpp>

namespace wavesort::inline WAVESORT_RELEASE {
namespace detail {

/// An operator must not be indexable. That distinguishes the in-place overloads from those with an output.
template <class Op>
concept scan_operator = order_argument<Op> && !indexable<Op>;

}  // namespace detail

namespace cub_api {

using Sum = plus<>;
using Min = minimum<>;
using Max = maximum<>;

/// An initial value that the device reads when the scan runs. CUB's and hipCUB's `FutureValue` are accepted too.
template <detail::plain_data T, detail::indexable Iterator = T*>
class FutureValue {
 public:
  using value_type = T;
  using iterator_type = Iterator;

  WAVESORT_HOST_DEVICE explicit FutureValue(Iterator source) : source_(source) {}
  WAVESORT_DEVICE operator T() const { return source_[0]; }

 private:
  mutable Iterator source_;
};

template <detail::indexable Iterator>
FutureValue(Iterator) -> FutureValue<detail::element_of<Iterator>, Iterator>;

namespace {  // one copy per translation unit; launch/launcher.hpp says why

struct DeviceScan {
  template <detail::indexable Input, detail::indexable Output, detail::count_type Count>
  static hipError_t InclusiveSum(void* scratch, std::size_t& bytes, Input in, Output out, Count n,
                                 hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::inclusive_scan(scratch, bytes, in, out, n, Sum{}, stream, debug_synchronous);
  }

  template <detail::indexable Input, detail::indexable Output, detail::count_type Count>
  static hipError_t ExclusiveSum(void* scratch, std::size_t& bytes, Input in, Output out, Count n,
                                 hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::exclusive_scan(scratch, bytes, in, out, detail::element_of<Input>{}, n, Sum{}, stream,
                                    debug_synchronous);
  }

  template <detail::indexable Input, detail::indexable Output, detail::scan_operator Op, detail::count_type Count>
  static hipError_t InclusiveScan(void* scratch, std::size_t& bytes, Input in, Output out, Op op, Count n,
                                  hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::inclusive_scan(scratch, bytes, in, out, n, op, stream, debug_synchronous);
  }

  template <detail::indexable Input, detail::indexable Output, detail::scan_operator Op, class Init,
            detail::count_type Count>
  static hipError_t InclusiveScanInit(void* scratch, std::size_t& bytes, Input in, Output out, Op op, Init init,
                                      Count n, hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::inclusive_scan(scratch, bytes, in, out, init, n, op, stream, debug_synchronous);
  }

  template <detail::indexable Input, detail::indexable Output, detail::scan_operator Op, class Init,
            detail::count_type Count>
  static hipError_t ExclusiveScan(void* scratch, std::size_t& bytes, Input in, Output out, Op op, Init init, Count n,
                                  hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::exclusive_scan(scratch, bytes, in, out, init, n, op, stream, debug_synchronous);
  }

  // In place.
  template <detail::indexable Items, detail::count_type Count>
  static hipError_t InclusiveSum(void* scratch, std::size_t& bytes, Items items, Count n, hipStream_t stream = nullptr,
                                 bool debug_synchronous = false) {
    return InclusiveSum(scratch, bytes, items, items, n, stream, debug_synchronous);
  }

  template <detail::indexable Items, detail::count_type Count>
  static hipError_t ExclusiveSum(void* scratch, std::size_t& bytes, Items items, Count n, hipStream_t stream = nullptr,
                                 bool debug_synchronous = false) {
    return ExclusiveSum(scratch, bytes, items, items, n, stream, debug_synchronous);
  }

  template <detail::indexable Items, detail::scan_operator Op, detail::count_type Count>
  static hipError_t InclusiveScan(void* scratch, std::size_t& bytes, Items items, Op op, Count n,
                                  hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return InclusiveScan(scratch, bytes, items, items, op, n, stream, debug_synchronous);
  }

  template <detail::indexable Items, detail::scan_operator Op, class Init, detail::count_type Count>
  static hipError_t ExclusiveScan(void* scratch, std::size_t& bytes, Items items, Op op, Init init, Count n,
                                  hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return ExclusiveScan(scratch, bytes, items, items, op, init, n, stream, debug_synchronous);
  }
};

}  // namespace
}  // namespace cub_api
}  // namespace wavesort::inline WAVESORT_RELEASE
