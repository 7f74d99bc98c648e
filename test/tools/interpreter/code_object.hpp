// The GPU's code of one translation unit. It is loaded at its first launch, and a function is decoded when first run.
#pragma once

#include <span>

#include "instruction.hpp"

namespace wavesort::interpreter {

/// Tells the hardware how to start a kernel. LLVM's guide to the AMDGPU backend has the layout.
struct kernel_descriptor {
  u32 lds_bytes;
  u32 private_bytes;
  u32 argument_bytes;
  u32 reserved;
  i64 entry;  ///< from this descriptor
  u32 more_reserved[5];
  u32 resources_3;
  u32 resources_1;
  u32 resources_2;
  u16 properties;
  u16 preloaded_arguments;
};

struct kernel_argument {
  u64 offset = 0;
  u64 bytes = 0;
  std::string kind;
};

struct kernel {
  std::string name;
  std::vector<kernel_argument> arguments;
  const kernel_descriptor* descriptor = nullptr;
  unsigned most_threads = 0;
  unsigned vector_registers = 0;
  bool has_dynamic_stack = false;
};

class code_object {
 public:
  /// Takes the first GPU's code from one of clang's offload bundles, and makes that GPU the `target`.
  explicit code_object(const u8* bundle);

  const kernel& kernel_named(const std::string& name);

 private:
  void load();
  void read_metadata();
  void read_sections(u8* image);

  std::span<const u8> elf_;
  std::string path_;
  std::map<std::string, kernel> kernels_;
};

const instruction* instruction_at(u64 address);

}  // namespace wavesort::interpreter
