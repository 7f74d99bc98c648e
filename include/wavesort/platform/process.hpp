// State that every module of a process shares: the program, its shared libraries, and whatever it loads by `dlopen`.
//
// An inline variable would not do. With RTLD_LOCAL, -Bsymbolic or a version script, each module gets its own copy. So
// each module has a private pointer to the state, and an ELF note that tells the other modules where that pointer is.
#pragma once

#include <cstring>
#include <wavesort/platform/platform.hpp>

#define WAVESORT_PASTE_NAME(release) wavesort_state_of_##release
#define WAVESORT_STATE_OF(release) WAVESORT_PASTE_NAME(release)
#define WAVESORT_QUOTE_TEXT(text) #text
#define WAVESORT_QUOTE(text) WAVESORT_QUOTE_TEXT(text)
#define WAVESORT_STATE_POINTER WAVESORT_STATE_OF(WAVESORT_RELEASE)

// The state's layout depends on the version and on the platform, and one process may load modules for several of each.
#if defined(WAVESORT_EMULATOR)
#define WAVESORT_STATE_LAYOUT (WAVESORT_VERSION * 4 + 1)
#elif defined(__CUDACC__)
#define WAVESORT_STATE_LAYOUT (WAVESORT_VERSION * 4 + 2)
#else
#define WAVESORT_STATE_LAYOUT (WAVESORT_VERSION * 4 + 3)
#endif

extern "C" {
__attribute__((visibility("hidden"), used)) inline void* WAVESORT_STATE_POINTER = nullptr;
}

// The note's name is "wavesort", its type is the layout number, and its body is the offset from the body to the
// pointer.
#if defined(__linux__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
asm(".pushsection .note.wavesort, \"a\", %note\n.balign 4\n"
    ".long 9, 4, " WAVESORT_QUOTE(WAVESORT_STATE_LAYOUT) "\n.asciz \"wavesort\"\n.balign 4\n"
    ".long " WAVESORT_QUOTE(WAVESORT_STATE_POINTER) " - .\n.popsection");
#endif

namespace wavesort::inline WAVESORT_RELEASE::detail {

#if defined(__linux__)

// Our own declarations of Elf64_Phdr, dl_phdr_info and dl_iterate_phdr. <link.h> would add thousands of macros, which
// break LLVM's headers.
struct elf_segment {
  u32 type, flags;
  u64 offset, address, physical_address, file_bytes, bytes, alignment;
};
struct loaded_module {
  u64 base;
  const char* name;
  const elf_segment* segments;
  u16 segment_count;
};
int for_each_module(int (*visit)(loaded_module*, std::size_t, void*), void* argument) asm("dl_iterate_phdr");

/// Calls `visit(pointer)` with each module's pointer to the state of this layout, in the order of loading.
template <class Visit>
void for_each_state_pointer(Visit visit) {
  const auto visit_module = [](loaded_module* loaded, std::size_t /*bytes*/, void* visitor) {
    constexpr u32 holds_notes = 4;  // PT_NOTE
    for (const elf_segment* part = loaded->segments; part != loaded->segments + loaded->segment_count; ++part) {
      if (part->type != holds_notes || part->alignment != 4) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
      auto* note = reinterpret_cast<u32*>(loaded->base + part->address);
      for (const u32* const end = note + part->bytes / 4; note + 3 < end;) {
        u32* const body = note + 3 + (note[0] + 3) / 4;
        if (note[0] == 9 && note[2] == WAVESORT_STATE_LAYOUT && std::memcmp(note + 3, "wavesort", 9) == 0) {
          char* const pointer = reinterpret_cast<char*>(body) + static_cast<std::int32_t>(*body);
          (*static_cast<Visit*>(visitor))(*reinterpret_cast<void**>(pointer));
        }
        note = body + (note[1] + 3) / 4;
      }
    }
    return 0;
  };
  for_each_module(visit_module, &visit);
}

#else
inline void for_each_state_pointer(const auto& /*visit*/) {}
#endif

/// Returns the process's one `State`, which starts as `State{}` and is never destroyed. The library may use only one
/// such type. It must not point to code or to static data, because the module that created it may be unloaded.
template <class State>
State& process_state() {
  if (void* const known = load_acquire(WAVESORT_STATE_POINTER)) return *static_cast<State*>(known);
  // Racing threads all compare-and-swap the first module's pointer first, so they agree on one state.
  auto* const fresh = new State{};
  void* agreed = nullptr;
  const auto share = [&](void*& pointer) {
    void* held = nullptr;
    void* const offered = agreed != nullptr ? agreed : fresh;
    if (__atomic_compare_exchange_n(&pointer, &held, offered, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      held = offered;
    if (agreed == nullptr) agreed = held;
  };
  for_each_state_pointer(share);
  share(WAVESORT_STATE_POINTER);
  if (agreed != fresh) delete fresh;
  return *static_cast<State*>(agreed);
}

/// A scoped spin lock on a word that starts as zero. A `std::mutex` could not be shared by modules that were built with
/// different standard libraries.
class scoped_spin_lock {
 public:
  explicit scoped_spin_lock(u32& word) : word_(word) {
    while (atomic_swap(word_, 1) != 0) continue;
  }
  ~scoped_spin_lock() { atomic_swap(word_, 0); }
  scoped_spin_lock(const scoped_spin_lock&) = delete;
  scoped_spin_lock& operator=(const scoped_spin_lock&) = delete;

 private:
  u32& word_;
};

}  // namespace wavesort::inline WAVESORT_RELEASE::detail

#undef WAVESORT_PASTE_NAME
#undef WAVESORT_STATE_OF
#undef WAVESORT_QUOTE_TEXT
#undef WAVESORT_QUOTE
#undef WAVESORT_STATE_POINTER
#undef WAVESORT_STATE_LAYOUT
