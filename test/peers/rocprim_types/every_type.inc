// A program written for rocPRIM 4.2. It is compiled twice, with `library` naming rocprim and naming wavesort.

template <class Value>
void sort_with_values(results& all, const std::string& name) {
  const arrays<unsigned> keys;
  const arrays<Value> values;
  run([&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_pairs(scratch, bytes, keys.in(), keys.out(), values.in(), values.out(), n);
  });
  all["values of " + name] = values.result();
}

// Where rocPRIM 4.2 merges, as it does past one block, such a range gives it an empty mask and a wrong order.
inline void sort_past_the_last_bit(results& all) {
  const arrays<unsigned> keys;
  const arrays<int2> values;
  run([&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_pairs(scratch, bytes, keys.in(), keys.out(), values.in(), values.out(), std::size_t{200},
                                     0, 64);
  });
  all["an end_bit past the key"] = values.result();
}

inline void sort_zipped(results& all) {
  const arrays<unsigned> keys;
  const arrays<int> first;
  const arrays<short> second;
  const auto in = rocprim::make_zip_iterator(rocprim::make_tuple(first.in(), second.in()));
  const auto out = rocprim::make_zip_iterator(rocprim::make_tuple(first.out(), second.out()));
  run([&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_pairs(scratch, bytes, keys.in(), keys.out(), in, out, n);
  });
  all["zipped values"] = first.result();
  all["zipped values, second"] = second.result();
  run([&](void* scratch, std::size_t& bytes) { return library::merge_sort(scratch, bytes, in, out, n); });
  all["zipped keys"] = first.result();
  all["zipped keys, second"] = second.result();
}

inline void sort_fields(results& all) {
  const arrays<trade> keys;
  run([&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_keys(scratch, bytes, keys.in(), keys.out(), n, by_day_and_price{});
  });
  all["a decomposer"] = keys.result();
  // With a range of under 32 bits, rocPRIM 4.2's merge compares other bits than those asked for.
  run([&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_keys(scratch, bytes, keys.in(), keys.out(), n, by_day_and_price{}, 10, 44, nullptr);
  });
  all["a decomposer and a bit range"] = keys.result();
}

inline void sort_segments(results& all) {
  const arrays<unsigned char> keys;
  run([&](void* scratch, std::size_t& bytes) {
    return library::segmented_radix_sort_keys(scratch, bytes, keys.in(), keys.out(), n, n / 100, hundreds{0},
                                              hundreds{1});
  });
  all["offsets that only the device can index"] = keys.result();
}

inline void merge_and_scan(results& all) {
  const arrays<unsigned> numbers;
  run([&](void* scratch, std::size_t& bytes) {
    return library::merge(scratch, bytes, rocprim::make_counting_iterator(7U),
                          rocprim::make_counting_iterator<unsigned short>(100), numbers.out(), n - 200, 200);
  });
  all["merge of two types"] = numbers.result();

  const auto scan = [&](const char* name, auto call) {
    run(call);
    all[name] = numbers.result();
  };
  const unsigned* const in = numbers.in();
  unsigned* const out = numbers.out();
  scan("future_value", [&](void* scratch, std::size_t& bytes) {
    return library::exclusive_scan(scratch, bytes, in, out, rocprim::future_value<unsigned, const unsigned*>(in + 5),
                                   n);
  });
  scan("inclusive_scan with an initial value", [&](void* scratch, std::size_t& bytes) {
    return library::inclusive_scan(scratch, bytes, in, out, 5U, n, library::plus<unsigned>());
  });
  scan("a narrow type for the sums", [&](void* scratch, std::size_t& bytes) {
    using add = rocprim::plus<unsigned>;
    return library::exclusive_scan<rocprim::default_config, const unsigned*, unsigned*, unsigned, add, unsigned short>(
        scratch, bytes, in, out, 5U, n, add());
  });
  scan("deterministic_inclusive_scan", [&](void* scratch, std::size_t& bytes) {
    return library::deterministic_inclusive_scan(scratch, bytes, in, out, n);
  });
  scan("deterministic_exclusive_scan", [&](void* scratch, std::size_t& bytes) {
    return library::deterministic_exclusive_scan(scratch, bytes, in, out, 9U, n);
  });
}

inline results every_type() {
  results all;
  sort_with_values<int2>(all, "int2");
  sort_with_values<float4>(all, "float4");
  sort_with_values<std::pair<int, int>>(all, "std::pair");
  sort_with_values<rocprim::tuple<int, int>>(all, "rocprim::tuple");
  sort_with_values<rocprim::key_value_pair<int, int>>(all, "key_value_pair");
  sort_with_values<copied_by_hand>(all, "a struct with its own copy");
  sort_past_the_last_bit(all);
  sort_zipped(all);
  sort_fields(all);
  sort_segments(all);
  merge_and_scan(all);
  return all;
}
