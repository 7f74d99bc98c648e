#include "code_object.hpp"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "device_memory.hpp"

namespace wavesort::interpreter {
namespace {

struct function {
  std::string path;
  u64 base;
  u64 begin;
  u64 end;
  std::vector<instruction> code;
};

/// By where each ends in memory.
std::map<u64, function> functions;

template <class T>
T read_at(const u8* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// The `count` entries of a table that begins `offset` into a file.
template <class Entry>
std::vector<Entry> table_in(std::span<const u8> file, u64 offset, u64 count) {
  std::vector<Entry> entries(count);
  std::memcpy(entries.data(), &file[offset], count * sizeof(Entry));
  return entries;
}

template <class Entry>
std::vector<Entry> table_in(std::span<const u8> file, const Elf64_Shdr& section) {
  return table_in<Entry>(file, section.sh_offset, section.sh_size / sizeof(Entry));
}

void relocate(u8* image, const Elf64_Rela& relocation) {
  constexpr u64 relative_64 = 13;
  if (ELF64_R_TYPE(relocation.r_info) != relative_64) stop("this kind of relocation is not implemented");
  const u64 address = address_of(image + relocation.r_addend);
  std::memcpy(image + relocation.r_offset, &address, sizeof address);
}

}  // namespace

code_object::code_object(const u8* bundle) {
  constexpr std::string_view magic = "__CLANG_OFFLOAD_BUNDLE__";
  struct entry_header {
    u64 offset;
    u64 bytes;
    u64 name_length;
  };
  if (std::memcmp(bundle, magic.data(), magic.size()) != 0) stop("the program has no uncompressed offload bundle");
  const u8* next = bundle + magic.size() + sizeof(u64);
  for (u64 left = read_at<u64>(bundle + magic.size()); left != 0; --left) {
    const auto entry = read_at<entry_header>(next);
    const std::string name(next + sizeof entry, next + sizeof entry + entry.name_length);
    next += sizeof entry + entry.name_length;
    const std::size_t at = name.find("gfx");
    if (at == std::string::npos) continue;
    target.name = name.substr(at, name.find(':') - at);
    target.generation = target.name[3] == '9' ? 9 : std::stoi(target.name.substr(3, 2));
    target.lanes = target.generation == 9 ? 64 : 32;
    target.has_dies = target.name.starts_with("gfx94") || target.name == "gfx950";
    elf_ = {bundle + entry.offset, entry.bytes};
    return;
  }
  stop("the program has no code for an AMD GPU");
}

const kernel& code_object::kernel_named(const std::string& name) {
  if (path_.empty()) load();
  const auto found = kernels_.find(name);
  if (found == kernels_.end()) stop("the code object lacks the kernel " + name);
  return found->second;
}

void code_object::load() {
  // LLVM's tools read a file. This one has no name to clean up, and they inherit it.
  const int file = memfd_create("code object", 0);
  if (file < 0 || std::cmp_not_equal(write(file, elf_.data(), elf_.size()), elf_.size()))
    stop("it cannot write a file");
  path_ = "/proc/self/fd/" + std::to_string(file);

  const auto header = read_at<Elf64_Ehdr>(elf_.data());
  const auto segments = table_in<Elf64_Phdr>(elf_, header.e_phoff, header.e_phnum);
  u64 bytes = 0;
  for (const Elf64_Phdr& segment : segments) bytes = std::max(bytes, segment.p_vaddr + segment.p_memsz);
  u8* const image = allocate(bytes);
  std::memset(image, 0, bytes);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD) std::memcpy(image + segment.p_vaddr, &elf_[segment.p_offset], segment.p_filesz);
  }
  read_metadata();
  read_sections(image);
}

// The metadata is printed as YAML, in which a kernel's keys come in alphabetical order.
void code_object::read_metadata() {
  kernel next;
  for (std::string line : output_of(WAVESORT_READELF " --notes " + path_)) {
    const std::string value = line.substr(line.rfind(' ') + 1);
    const auto has_key = [&](const char* key) { return contains(line, std::string(" .") + key + ':'); };
    if (line.starts_with("      - .")) next.arguments.emplace_back();
    if (has_key("offset")) next.arguments.back().offset = std::stoul(value);
    if (has_key("size")) next.arguments.back().bytes = std::stoul(value);
    if (has_key("value_kind")) next.arguments.back().kind = value;
    if (line.starts_with("    .name:")) next.name = value;
    if (has_key("max_flat_workgroup_size")) next.most_threads = static_cast<unsigned>(std::stoul(value));
    if (has_key("uses_dynamic_stack")) next.has_dynamic_stack = value == "true";
    if (has_key("vgpr_count")) next.vector_registers = static_cast<unsigned>(std::stoul(value));
    if (has_key("wavefront_size")) {
      if (std::stoul(value) != target.lanes) stop("only the GPU's usual wave size is implemented");
      kernels_.emplace(next.name, next);
      next = {};
    }
  }
}

void code_object::read_sections(u8* image) {
  const auto header = read_at<Elf64_Ehdr>(elf_.data());
  const auto sections = table_in<Elf64_Shdr>(elf_, header.e_shoff, header.e_shnum);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type == SHT_RELA) {
      for (const Elf64_Rela& relocation : table_in<Elf64_Rela>(elf_, section)) relocate(image, relocation);
    }
    if (section.sh_type != SHT_SYMTAB) continue;
    for (const Elf64_Sym& symbol : table_in<Elf64_Sym>(elf_, section)) {
      std::string name = reinterpret_cast<const char*>(&elf_[sections[section.sh_link].sh_offset + symbol.st_name]);
      const u64 end = symbol.st_value + symbol.st_size;
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
        functions[address_of(image + end)] = {path_, address_of(image), symbol.st_value, end, {}};
      } else if (take_back(name, ".kd")) {
        kernels_.at(name).descriptor = reinterpret_cast<const kernel_descriptor*>(image + symbol.st_value);
      }
    }
  }
}

const instruction* instruction_at(u64 address) {
  if (const auto around = functions.upper_bound(address); around != functions.end()) {
    function& found = around->second;
    if (found.code.empty()) found.code = decode(found.path, found.base, found.begin, found.end);
    const auto inst = std::ranges::lower_bound(found.code, address, {}, &instruction::address);
    if (inst != found.code.end() && inst->address == address) return &*inst;
  }
  stop("a jump went to no instruction");
}

}  // namespace wavesort::interpreter
