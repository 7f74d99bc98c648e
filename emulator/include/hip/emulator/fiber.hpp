// Stacks, the switch between them, and what AddressSanitizer must be told of both.
#pragma once

#include <sys/mman.h>

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <new>
#include <vector>

#if defined(__SANITIZE_ADDRESS__)
#define WAVESORT_EMULATOR_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WAVESORT_EMULATOR_ASAN
#endif
#endif
#if defined(WAVESORT_EMULATOR_ASAN)
#include <sanitizer/asan_interface.h>
#endif

#pragma GCC visibility push(default)
namespace wavesort::emulator {

using boost::context::detail::transfer_t;

struct fiber {
  void* context = nullptr;  ///< where it resumes
  const void* stack = nullptr;
  std::size_t stack_bytes = 0;
  void* fake_stack = nullptr;  ///< AddressSanitizer's, while the fiber is suspended
};

#if defined(WAVESORT_EMULATOR_ASAN)
inline constexpr bool under_asan = true;
inline void forbid_access(const void* memory, std::size_t bytes) { __asan_poison_memory_region(memory, bytes); }
inline void allow_access(const void* memory, std::size_t bytes) { __asan_unpoison_memory_region(memory, bytes); }
// These two are inlined because a frame of their own would span the change of fake stack.
[[gnu::always_inline]] inline void start_switch(fiber& from, const fiber& to) {
  __sanitizer_start_switch_fiber(&from.fake_stack, to.stack, to.stack_bytes);
}
// This is also how the bounds of the host thread's stack are learnt.
[[gnu::always_inline]] inline void finish_switch(fiber& from, const fiber& to) {
  __sanitizer_finish_switch_fiber(to.fake_stack, &from.stack, &from.stack_bytes);
}
#else
inline constexpr bool under_asan = false;
inline void forbid_access(const void* /*memory*/, std::size_t /*bytes*/) {}
inline void allow_access(const void* /*memory*/, std::size_t /*bytes*/) {}
[[gnu::always_inline]] inline void start_switch(fiber& /*from*/, const fiber& /*to*/) {}
[[gnu::always_inline]] inline void finish_switch(fiber& /*from*/, const fiber& /*to*/) {}
#endif

/// The first thing that a fiber does when it gets the CPU.
[[gnu::always_inline]] inline void arrive(transfer_t transfer, const fiber& self) {
  fiber& from = *static_cast<fiber*>(transfer.data);
  finish_switch(from, self);
  from.context = transfer.fctx;
}

// Inlined into the kernel, because a `ret` just after a switch is mispredicted: the calls before it were another
// fiber's. For the same reason, the functions that choose `to` return it and do not switch themselves.
// Sanitized builds call it instead, as an instrumented copy at every barrier would slow their compilation.
#if defined(WAVESORT_EMULATOR_ASAN)
[[gnu::noinline]]
#else
[[gnu::always_inline]]
#endif
inline void switch_fiber(fiber& from, const fiber& to) {
  if (&from == &to) return;
  start_switch(from, to);
  arrive(boost::context::detail::jump_fcontext(to.context, &from), from);
}

/// Fibers last as long as the process, and only the pages that they touch take memory.
class fiber_pool {
 public:
  using entry = void (*)(transfer_t);

  /// The fiber that was released last, whose stack is the likeliest to be cached; null if no stack can be mapped.
  fiber* acquire(entry start) {
    if (idle_.empty()) return create(start);
    fiber* reused = idle_.back();
    idle_.pop_back();
    return reused;
  }

  void release(fiber* done) { idle_.push_back(done); }

  /// Takes back a fiber that stopped inside a kernel. Its frames are dropped, not unwound.
  void abandon(fiber* stopped, entry start) {
    rewind(*stopped, start);
    release(stopped);
  }

 private:
  static constexpr std::size_t stack_bytes = std::size_t{under_asan ? 1024U : 512U} * 1024;
  // Wider than a kernel's frame, so that an overflow cannot step over it.
  static constexpr std::size_t guard_bytes = std::size_t{256} * 1024;

  static void rewind(fiber& target, entry start) {
    allow_access(target.stack, target.stack_bytes);
    target.context = boost::context::detail::make_fcontext(&target, target.stack_bytes, start);
  }

  [[gnu::noinline]] fiber* create(entry start) {
    void* mapped = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    if (mprotect(mapped, guard_bytes, PROT_NONE) != 0) {
      munmap(mapped, guard_bytes + stack_bytes);
      return nullptr;
    }
    // The record sits on top of its stack. Tops are staggered, or the lanes of a wave would share a few cache sets.
    char* bottom = static_cast<char*>(mapped) + guard_bytes;
    const std::size_t usable = stack_bytes - 64 * (1 + created_++ * 13 % 1024);
    auto* made = new (bottom + usable) fiber{nullptr, bottom, usable, nullptr};
    rewind(*made, start);
    return made;
  }

  std::vector<fiber*> idle_;
  std::size_t created_ = 0;
};

}  // namespace wavesort::emulator
#pragma GCC visibility pop
