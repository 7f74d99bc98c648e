#include "device_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace wavesort::interpreter {
namespace {

// Allocations are a page apart and are never reused. They begin just below a multiple of 2^32, so that carries matter.
constexpr u64 page = 4096;
constexpr u64 arena = (u64{0x7001} << 32) - (u64{12} << 20);
constexpr u64 arena_bytes = u64{256} << 30;

/// For each page, where its allocation ends, or zero.
std::vector<u64> allocation_ends;
u64 allocated_bytes = 0;
std::vector<std::vector<u8>> pinned;

}  // namespace

u8* allocate(u64 bytes) {
  static const void* const reserved = mmap(pointer_to(arena), arena_bytes, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  const u64 begin = arena + allocation_ends.size() * page;
  if (reserved == MAP_FAILED || begin + bytes + page > arena + arena_bytes) stop("it has run out of addresses");
  allocation_ends.insert(allocation_ends.end(), bytes / page + 1, begin + bytes);
  allocation_ends.push_back(0);
  allocated_bytes += bytes;
  for (u64 address = begin; address < begin + bytes; address += sizeof(u64)) {
    const u64 junk = address * 0x9e37'79b9'7f4a'7c15;
    std::memcpy(pointer_to(address), &junk, sizeof junk);
  }
  return pointer_to(begin);
}

void release(void* allocation) {
  if (allocation == nullptr) return;
  if (!is_allocated(address_of(allocation), 0)) stop("memory was freed that is not allocated");
  u64 index = (address_of(allocation) - arena) / page;
  const u64 bytes = allocation_ends[index] - address_of(allocation);
  madvise(allocation, bytes, MADV_DONTNEED);
  allocated_bytes -= bytes;
  while (allocation_ends[index] != 0) allocation_ends[index++] = 0;
}

bool is_allocated(u64 address, u64 bytes) {
  const u64 index = (address - arena) / page;
  return index < allocation_ends.size() && address + bytes <= allocation_ends[index];
}

void* allocate_pinned(u64 bytes) { return pinned.emplace_back(bytes, u8{0xa5}).data(); }

void release_all() {
  pinned.clear();
  std::ranges::fill(allocation_ends, 0);
  allocated_bytes = 0;
}

u64 free_bytes() { return device_memory_bytes - allocated_bytes; }

bool is_mapped(u64 address, u64 bytes) {
  return std::ranges::any_of(pinned, [&](const std::vector<u8>& each) {
    return address_of(each.data()) <= address && address + bytes <= address_of(each.data()) + each.size();
  });
}

}  // namespace wavesort::interpreter
