// `DeviceMergeSort`. All of its sorts are stable.
#pragma once

#include <wavesort/device/merge.hpp>

namespace wavesort::inline WAVESORT_RELEASE::cub_api {
namespace {  // one copy per translation unit; launch/launcher.hpp says why

struct DeviceMergeSort {
  template <detail::indexable Keys, detail::count_type Count, class Less>
  static hipError_t SortKeys(void* scratch, std::size_t& bytes, Keys keys, Count n, Less less,
                             hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::merge_sort(scratch, bytes, keys, keys, n, less, stream, debug_synchronous);
  }

  template <detail::indexable Keys, detail::count_type Count, class Less>
  static hipError_t StableSortKeys(void* scratch, std::size_t& bytes, Keys keys, Count n, Less less,
                                   hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::merge_sort(scratch, bytes, keys, keys, n, less, stream, debug_synchronous);
  }

  template <detail::indexable KeysIn, detail::indexable KeysOut, detail::count_type Count, class Less>
  static hipError_t SortKeysCopy(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out, Count n,
                                 Less less, hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::merge_sort(scratch, bytes, keys_in, keys_out, n, less, stream, debug_synchronous);
  }

  template <detail::indexable KeysIn, detail::indexable KeysOut, detail::count_type Count, class Less>
  static hipError_t StableSortKeysCopy(void* scratch, std::size_t& bytes, KeysIn keys_in, KeysOut keys_out, Count n,
                                       Less less, hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::merge_sort(scratch, bytes, keys_in, keys_out, n, less, stream, debug_synchronous);
  }

  template <detail::indexable Keys, detail::indexable Values, detail::count_type Count, class Less>
  static hipError_t SortPairs(void* scratch, std::size_t& bytes, Keys keys, Values values, Count n, Less less,
                              hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::merge_sort(scratch, bytes, keys, keys, values, values, n, less, stream, debug_synchronous);
  }

  template <detail::indexable Keys, detail::indexable Values, detail::count_type Count, class Less>
  static hipError_t StableSortPairs(void* scratch, std::size_t& bytes, Keys keys, Values values, Count n, Less less,
                                    hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::merge_sort(scratch, bytes, keys, keys, values, values, n, less, stream, debug_synchronous);
  }

  template <detail::indexable KeysIn, detail::indexable ValuesIn, detail::indexable KeysOut,
            detail::indexable ValuesOut, detail::count_type Count, class Less>
  static hipError_t SortPairsCopy(void* scratch, std::size_t& bytes, KeysIn keys_in, ValuesIn values_in,
                                  KeysOut keys_out, ValuesOut values_out, Count n, Less less,
                                  hipStream_t stream = nullptr, bool debug_synchronous = false) {
    return wavesort::merge_sort(scratch, bytes, keys_in, keys_out, values_in, values_out, n, less, stream,
                                debug_synchronous);
  }
};

}  // namespace
}  // namespace wavesort::inline WAVESORT_RELEASE::cub_api
