// A test that runs everywhere takes a large input on a GPU, and a small one on the emulator and the interpreter.
#pragma once

namespace wavesort::test {

#if defined(WAVESORT_EMULATOR) || defined(WAVESORT_INTERPRETER)
inline constexpr bool on_cpu = true;
#else
inline constexpr bool on_cpu = false;
#endif

}  // namespace wavesort::test
