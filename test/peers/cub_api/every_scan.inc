// A program written for CUB's scans. `library` names cub or wavesort::cub_api.

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists of arguments
#define RECORD(In, Out, wanted, function, ...)                                        \
  all[#In ", " #Out ": " #function "(" #__VA_ARGS__ ")"] = checked_scan<In, Out>(     \
      #function "(" #__VA_ARGS__ ")", wanted,                                         \
      [&](void* scratch, std::size_t& bytes, [[maybe_unused]] const In* in, Out* out, \
          [[maybe_unused]] hipStream_t stream) { return library::DeviceScan::function(scratch, bytes, __VA_ARGS__); })
// NOLINTEND(bugprone-macro-parentheses)

inline scan_results every_scan() {
  scan_results all;
  RECORD(int, int, inclusive(add{}), InclusiveSum, in, out, scanned, stream);
  RECORD(int, int, inclusive(add{}), InclusiveSum, out, scanned, stream);
  RECORD(int, int, exclusive(add{}, 0), ExclusiveSum, in, out, scanned, stream);
  RECORD(int, int, exclusive(add{}, 0), ExclusiveSum, out, scanned, stream);
  RECORD(std::uint8_t, int, exclusive(add{}, 0), ExclusiveSum, in, out, scanned, stream);
  RECORD(float, float, inclusive(add{}), InclusiveSum, in, out, scanned, stream);

  const last_odd op;
  RECORD(int, int, inclusive(op), InclusiveScan, in, out, op, scanned, stream);
  RECORD(int, int, inclusive(op), InclusiveScan, out, op, scanned, stream);
  RECORD(int, int, exclusive(op, 1001), ExclusiveScan, in, out, op, 1001, scanned, stream);
  RECORD(int, int, exclusive(op, 1001), ExclusiveScan, out, op, 1001, scanned, stream);
#if !defined(CUB_VERSION) || CUB_VERSION >= 200'700
  RECORD(int, int, inclusive(op, 1001), InclusiveScanInit, in, out, op, 1001, scanned, stream);
#endif

  // As PyTorch calls them: narrow items into wide sums, and a start that an earlier kernel has left on the device.
  constexpr std::int64_t large = std::int64_t{1} << 40;
  const test::device_array<std::int64_t> start(std::vector<std::int64_t>{large});
  const library::FutureValue<std::int64_t> future(start.data());
  RECORD(int, std::int64_t, exclusive(add{}, large), ExclusiveScan, in, out, add{}, large, scanned, stream);
  RECORD(int, std::int64_t, exclusive(add{}, large), ExclusiveScan, in, out, add{}, future, scanned, stream);
  RECORD(std::int64_t, std::int64_t, exclusive(add{}, large), ExclusiveScan, out, add{}, future, scanned, stream);
  return all;
}

#undef RECORD
