// A program that uses Thrust, and names the sorts and scans by `cub::`.

static_assert(std::is_same_v<cub::DeviceRadixSort, wavesort::cub_api::DeviceRadixSort>);

/// Thrust fills the array and adds it up, by the toolkit's own CUB.
template <class Key>
void sort_between_calls_of_thrust() {
  thrust::device_vector<Key> keys(1000);
  thrust::device_vector<Key> sorted(1000);
  thrust::sequence(keys.begin(), keys.end(), Key{999}, Key{-1});
  wavesort::test::require(hipDeviceSynchronize());
  wavesort::test::submit_with_scratch(wavesort::test::submission::direct, [&](void* scratch, std::size_t& bytes,
                                                                              hipStream_t stream) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys.data().get(), sorted.data().get(), 1000, 0, 10, stream);
  });
  EXPECT_EQ(thrust::reduce(sorted.begin(), sorted.begin() + 10), Key{45});
}
