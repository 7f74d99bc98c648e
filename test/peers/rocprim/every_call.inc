// A program written for rocPRIM. It is compiled twice, with `library` naming rocprim and naming wavesort.

inline void sort_arrays(workspace& a) {
  const auto positions = rocprim::make_counting_iterator(0U);
  a.record("radix_sort_keys", [&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_keys(scratch, bytes, a.halves.current(), a.halves.alternate(), n);
  });
  a.record("radix_sort_keys_desc", [&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_keys_desc<rocprim::default_config>(scratch, bytes, a.halves.current(),
                                                                  a.halves.alternate(), n, 0, 16, a.stream, false);
  });
  a.record("radix_sort_pairs", [&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_pairs(scratch, bytes, a.bfloats.current(), a.bfloats.alternate(), positions,
                                     a.values.alternate(), n);
  });
  a.record("radix_sort_pairs_desc", [&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_pairs_desc<rocprim::default_config>(
        scratch, bytes, a.bfloats.current(), a.bfloats.alternate(), a.values.current(), a.values.alternate(), n, 0, 16);
  });

  // rocPRIM 4.2 takes a part of the key only of integers.
  a.record_current("radix_sort_keys", [&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_keys(scratch, bytes, a.values, n, 0, 7);
  });
  a.record_current("radix_sort_keys_desc", [&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_keys_desc(scratch, bytes, a.halves, n);
  });
  a.record_current("radix_sort_pairs", [&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_pairs(scratch, bytes, a.bfloats, a.values, n);
  });
  a.record_current("radix_sort_pairs_desc", [&](void* scratch, std::size_t& bytes) {
    return library::radix_sort_pairs_desc<rocprim::default_config>(scratch, bytes, a.bfloats, a.values, n, 0, 16,
                                                                   a.stream);
  });
}

inline void sort_segments(workspace& a) {
  const auto begins = rocprim::make_transform_iterator(rocprim::make_counting_iterator(0U), square{});
  const auto ends = begins + 1;
  a.record("segmented_radix_sort_keys", [&](void* scratch, std::size_t& bytes) {
    return library::segmented_radix_sort_keys(scratch, bytes, a.halves.current(), a.halves.alternate(), n,
                                              segment_count, begins, ends);
  });
  a.record("segmented_radix_sort_keys_desc", [&](void* scratch, std::size_t& bytes) {
    return library::segmented_radix_sort_keys_desc<rocprim::default_config>(scratch, bytes, a.halves.current(),
                                                                            a.halves.alternate(), n, segment_count,
                                                                            begins, ends, 0, 16, a.stream, false);
  });
  a.record("segmented_radix_sort_pairs", [&](void* scratch, std::size_t& bytes) {
    return library::segmented_radix_sort_pairs(scratch, bytes, a.bfloats.current(), a.bfloats.alternate(),
                                               a.values.current(), a.values.alternate(), n, segment_count, begins,
                                               ends);
  });
  a.record("segmented_radix_sort_pairs_desc", [&](void* scratch, std::size_t& bytes) {
    return library::segmented_radix_sort_pairs_desc<rocprim::default_config>(
        scratch, bytes, a.bfloats.current(), a.bfloats.alternate(), a.values.current(), a.values.alternate(), n,
        segment_count, begins, ends);
  });

  a.record_current("segmented_radix_sort_keys", [&](void* scratch, std::size_t& bytes) {
    return library::segmented_radix_sort_keys(scratch, bytes, a.halves, n, segment_count, begins, ends);
  });
  a.record_current("segmented_radix_sort_keys_desc", [&](void* scratch, std::size_t& bytes) {
    return library::segmented_radix_sort_keys_desc<rocprim::default_config>(scratch, bytes, a.halves, n, segment_count,
                                                                            begins, ends);
  });
  a.record_current("segmented_radix_sort_pairs", [&](void* scratch, std::size_t& bytes) {
    return library::segmented_radix_sort_pairs(scratch, bytes, a.bfloats, a.values, n, segment_count, begins, ends);
  });
  a.record_current("segmented_radix_sort_pairs_desc", [&](void* scratch, std::size_t& bytes) {
    return library::segmented_radix_sort_pairs_desc<rocprim::default_config>(scratch, bytes, a.bfloats, a.values, n,
                                                                             segment_count, begins, ends);
  });
}

inline void merge_and_scan(workspace& a) {
  const auto positions = rocprim::make_counting_iterator(0U);
  const auto squares = rocprim::make_transform_iterator(positions, square{});
  a.record("merge_sort of keys", [&](void* scratch, std::size_t& bytes) {
    return library::merge_sort(scratch, bytes, a.numbers.current(), a.numbers.alternate(), n);
  });
  a.record("merge_sort of pairs", [&](void* scratch, std::size_t& bytes) {
    return library::merge_sort<rocprim::default_config>(scratch, bytes, a.numbers.current(), a.numbers.alternate(),
                                                        a.values.current(), a.values.alternate(), n,
                                                        library::greater<unsigned>(), a.stream, false);
  });
  a.record("merge of keys", [&](void* scratch, std::size_t& bytes) {
    return library::merge(scratch, bytes, positions, squares, a.numbers.alternate(), n - 200, 200);
  });
  a.record("merge of pairs", [&](void* scratch, std::size_t& bytes) {
    return library::merge<rocprim::default_config>(scratch, bytes, positions, squares, a.numbers.alternate(),
                                                   a.values.current(), positions, a.values.alternate(), n - 200, 200,
                                                   library::less<unsigned>(), a.stream, false);
  });
  a.record("exclusive_scan", [&](void* scratch, std::size_t& bytes) {
    return library::exclusive_scan<rocprim::default_config>(scratch, bytes, squares, a.numbers.alternate(), 5U, n,
                                                            library::plus<unsigned>(), a.stream, false);
  });
  a.record("inclusive_scan", [&](void* scratch, std::size_t& bytes) {
    return library::inclusive_scan(scratch, bytes, a.numbers.current(), a.numbers.alternate(), n);
  });
}

inline results every_call() {
  workspace arrays;
  sort_arrays(arrays);
  sort_segments(arrays);
  merge_and_scan(arrays);
  return arrays.recorded;
}
