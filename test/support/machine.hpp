// Varies what a test cannot choose on a real GPU.
#pragma once

#include "support/random.hpp"

namespace wavesort::test {

/// While it lives, the emulator has 1 to 16 multiprocessors, and may run only one block at a time. Elsewhere it does
/// nothing.
class some_machine {
 public:
  explicit some_machine([[maybe_unused]] random_source& random) {
#if defined(WAVESORT_EMULATOR)
    detail::emulator::set_multiprocessors(1U << random.below(5));
    if (random.one_in(4)) detail::emulator::set_resident_blocks(1);
#endif
  }

 private:
#if defined(WAVESORT_EMULATOR)
  detail::emulator::scoped_settings restore_;
#endif
};

}  // namespace wavesort::test
