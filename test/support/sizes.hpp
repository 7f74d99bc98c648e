// A test that runs everywhere takes a large input on a GPU, and a small one on the emulator.
#pragma once

namespace wavesort::test {

#if defined(WAVESORT_EMULATOR)
inline constexpr bool on_emulator = true;
#else
inline constexpr bool on_emulator = false;
#endif

}  // namespace wavesort::test
