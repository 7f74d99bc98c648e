// A user's key, large values, and iterators that have nothing but a subscript.
#include "support/instances/radix_instance.hpp"

namespace wavesort::test {
namespace {

template <class T>
struct copying_iterator {
  const T* items;

  __host__ __device__ T operator[](std::ptrdiff_t i) const { return items[i]; }
};

template <class T>
struct referring_iterator {
  T* items;

  __host__ __device__ T& operator[](std::ptrdiff_t i) const { return items[i]; }
};

template <class T>
struct proxy_iterator {
  using value_type = T;

  struct proxy {
    T* item;

    __host__ __device__ operator T() const { return *item; }
    __host__ __device__ proxy& operator=(const T& value) {
      *item = value;
      return *this;
    }
  };

  T* items;

  __host__ __device__ proxy operator[](std::ptrdiff_t i) const { return {items + i}; }
};

struct by_proxy : by_pointer {
  static constexpr bool takes_pointers = false;
  template <class T>
  using keys_in = referring_iterator<T>;
  template <class T>
  using keys_out = referring_iterator<T>;
  template <class T>
  using values_in = proxy_iterator<T>;
  template <class T>
  using values_out = proxy_iterator<T>;
  template <class T>
  using offsets = copying_iterator<T>;
};

struct by_mixed_ranges : by_pointer {
  static constexpr bool takes_pointers = false;
  template <class T>
  using keys_in = copying_iterator<T>;
  template <class T>
  using values_in = referring_iterator<T>;
  template <class T>
  using values_out = referring_iterator<T>;
};

}  // namespace

void add_unusual_range_sorters(sorter_list& list) {
  radix_instance<tiny_config, grid_cell, payload<300, 4>>::add<sort_family::automatic, sort_family::msb,
                                                               sort_family::segmented>(list, "tiny_cell_bytes300");
  radix_instance<tiny_config, u32, payload<24, 8>, by_proxy>::add<sort_family::automatic, sort_family::msb,
                                                                  sort_family::segmented>(list, "proxies_u32_bytes24");
  radix_instance<tiny_config, u16, payload<20, 4>, by_mixed_ranges>::add<sort_family::automatic>(
      list, "iterators_u16_bytes20");
}

}  // namespace wavesort::test
