// Gives each resident block its own `__shared__` variables.
//
// A macro can only make such a variable static or thread-local, so all blocks see it at one address. Its symbol carries
// a tag, though, so the symbol table says which bytes are shared memory. They hold poison while no block runs: a block
// that is suspended takes away the variables that it changed, and puts them back when it resumes.
#pragma once

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <hip/emulator/memory.hpp>
#include <vector>

#pragma GCC visibility push(default)
namespace wavesort::emulator {

/// The ELF ABI's name for a thread-local variable, and its function that gives the calling thread's copy.
struct tls_index {
  unsigned long module;
  unsigned long offset;
};
void* tls_address(tls_index* index) __asm__("__tls_get_addr");

// Local to each translation unit, so a module whose table has it was stripped of none of the variables.
// The constructor is there to keep the linker from collecting it.
static thread_local volatile char wavesort_symbol_witness;
[[gnu::constructor]] static void keep_witness() { wavesort_symbol_witness = 1; }

class shared_variables {
 public:
  struct saved {
    std::vector<std::size_t> indices;
    std::vector<u8> bytes;
  };

  /// Finds and poisons the calling thread's copies. False if the module that holds `kernel` does not list its own.
  bool prepare(const void* kernel) {
    dl_iterate_phdr(&refresh, this);
    for (variable& each : variables_) {
      each.data = static_cast<u8*>(tls_address(&each.index));
      if (each.is_changed()) std::memset(each.data, poison_byte, each.bytes);
    }
    for (const range& segment : listed_segments_) {
      if (reinterpret_cast<std::uintptr_t>(kernel) - segment.begin < segment.bytes) return true;
    }
    return false;
  }

  void save(saved& to) const {
    to.indices.clear();
    to.bytes.clear();
    for (std::size_t i = 0; i < variables_.size(); ++i) {
      const variable& each = variables_[i];
      if (!each.is_changed()) continue;
      to.indices.push_back(i);
      to.bytes.insert(to.bytes.end(), each.data, each.data + each.bytes);
      std::memset(each.data, poison_byte, each.bytes);
    }
  }

  void restore(const saved& from) const {
    const u8* next = from.bytes.data();
    for (const std::size_t i : from.indices) {
      std::memcpy(variables_[i].data, next, variables_[i].bytes);
      next += variables_[i].bytes;
    }
  }

 private:
  struct variable {
    tls_index index{};
    std::size_t bytes = 0;
    u8* data = nullptr;

    [[nodiscard]] bool is_changed() const { return !is_filled(data, bytes, poison_byte); }
  };
  struct range {
    std::uintptr_t begin;
    std::size_t bytes;
  };

  // Every module's record counts the loads and unloads of the whole process, so the first one is enough.
  static int refresh(dl_phdr_info* first, std::size_t /*size*/, void* context) {
    auto& self = *static_cast<shared_variables*>(context);
    if (self.generation_ != first->dlpi_adds + first->dlpi_subs) {
      self.generation_ = first->dlpi_adds + first->dlpi_subs;
      self.variables_.clear();
      self.listed_segments_.clear();
      dl_iterate_phdr(&read_module, context);
    }
    return 1;
  }

  static int read_module(dl_phdr_info* module, std::size_t /*size*/, void* context) {
    if (module->dlpi_tls_modid == 0) return 0;
    const int file = open(*module->dlpi_name != '\0' ? module->dlpi_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    const auto bytes = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
    void* image = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (image == MAP_FAILED) return 0;
    static_cast<shared_variables*>(context)->read_symbols(*module, static_cast<const char*>(image));
    munmap(image, bytes);
    return 0;
  }

  void read_symbols(const dl_phdr_info& module, const char* image) {
    const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(image);
    // The file may have been rebuilt since it was loaded, and then its offsets are another program's.
    if (header.e_phnum != module.dlpi_phnum ||
        std::memcmp(image + header.e_phoff, module.dlpi_phdr, header.e_phnum * sizeof(ElfW(Phdr))) != 0) {
      return;
    }
    const auto* sections = reinterpret_cast<const ElfW(Shdr)*>(image + header.e_shoff);
    bool witnessed = false;
    for (const ElfW(Shdr)* table = sections; table != sections + header.e_shnum; ++table) {
      if (table->sh_type != SHT_SYMTAB) continue;
      const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(image + table->sh_offset);
      for (std::size_t i = 0; i < table->sh_size / sizeof(*symbols); ++i) {
        const ElfW(Sym)& symbol = symbols[i];
        if (ELF64_ST_TYPE(symbol.st_info) != STT_TLS || symbol.st_shndx == SHN_UNDEF) continue;
        const char* name = image + sections[table->sh_link].sh_offset + symbol.st_name;
        if (std::strstr(name, "wavesort_symbol_witness") != nullptr) {
          witnessed = true;
        } else if (std::strstr(name, "B15wavesort_shared") != nullptr) {
          variables_.push_back({{module.dlpi_tls_modid, symbol.st_value}, symbol.st_size});
        }
      }
    }
    for (unsigned i = 0; witnessed && i < module.dlpi_phnum; ++i) {
      const ElfW(Phdr)& segment = module.dlpi_phdr[i];
      if (segment.p_type == PT_LOAD) listed_segments_.push_back({module.dlpi_addr + segment.p_vaddr, segment.p_memsz});
    }
  }

  std::vector<variable> variables_;
  std::vector<range> listed_segments_;
  unsigned long long generation_ = 0;
};

}  // namespace wavesort::emulator
#pragma GCC visibility pop
