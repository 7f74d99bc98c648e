#include "support/instances/radix_instance.hpp"

namespace wavesort::test {
namespace {

struct none_small : tiny_config {
  static constexpr unsigned small_segment = 0;
};

/// A double buffer that keeps a selector, as the peers' do.
template <class T>
class selector_buffer {
 public:
  selector_buffer(T* current, T* alternate) : arrays_{current, alternate} {}

  [[nodiscard]] T* current() const { return arrays_[selector_]; }
  [[nodiscard]] T* alternate() const { return arrays_[selector_ ^ 1]; }
  void swap() { selector_ ^= 1; }

 private:
  T* arrays_[2];
  unsigned selector_ = 0;
};

struct by_foreign_types : by_pointer {
  static constexpr bool takes_any_offsets = true;
  template <class T>
  using buffer = selector_buffer<T>;
};

}  // namespace

void add_tiny_64_bit_sorters(sorter_list& list) {
  radix_instance<tiny_config, u64, u32, with_one_calls>::add_all(list, "tiny_u64_u32");
  radix_instance<tiny_config, i64, float, by_foreign_types>::add<sort_family::automatic, sort_family::msb,
                                                                 sort_family::segmented>(list, "foreign_i64_f32");
  radix_instance<none_small, u64, u32>::add<sort_family::segmented>(list, "small0_u64_u32");
  radix_instance<short_reach_config, u64, u32>::add<sort_family::segmented>(list, "small100_u64_u32");
}

}  // namespace wavesort::test
