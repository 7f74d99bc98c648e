#include "caches.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

namespace wavesort::interpreter {
namespace {

using line = std::array<u8, line_bytes>;
using cache = std::unordered_map<u64, line>;

struct dirty_line {
  line data;
  std::array<bool, line_bytes> written;

  void copy_to(u8* to) const {
    for (u64 i = 0; i < line_bytes; ++i) to[i] = written[i] ? data[i] : to[i];
  }
};

struct compute_unit {
  cache vector;
  cache scalar;
};

struct die {
  cache clean;
  std::unordered_map<u64, dirty_line> dirty;

  void write_back() {
    for (const auto& [address, held] : dirty) held.copy_to(pointer_to(address));
    dirty = {};
  }
};

std::map<unsigned, compute_unit> units;
std::array<die, 8> dies;

compute_unit& unit_of(const wave& self) { return units[self.owner->compute_unit]; }
die& die_of(const wave& self) { return dies[self.owner->compute_unit % dies.size()]; }

line read_from_l2(const wave& self, u64 address) {
  const line& in_memory = *reinterpret_cast<const line*>(address);
  if (!target.has_dies) return in_memory;
  die& mine = die_of(self);
  line& data = mine.clean.try_emplace(address, in_memory).first->second;
  if (const auto found = mine.dirty.find(address); found != mine.dirty.end()) found->second.copy_to(data.data());
  return data;
}

/// The part of an access that lies in one line.
struct piece {
  u64 line_address;
  u64 in_line;
  u64 in_access;
  u64 bytes;
};

template <class Body>
void for_pieces(u64 address, u64 bytes, Body body) {
  for (u64 done = 0; done < bytes;) {
    const u64 in_line = (address + done) % line_bytes;
    const u64 length = std::min(bytes - done, line_bytes - in_line);
    body(piece{address + done - in_line, in_line, done, length});
    done += length;
  }
}

}  // namespace

void read_through_caches(const wave& self, first_level cache, u64 address, u64 bytes, void* to) {
  auto& lines = cache == first_level::vector ? unit_of(self).vector : unit_of(self).scalar;
  for_pieces(address, bytes, [&](piece each) {
    const auto [found, missed] = lines.try_emplace(each.line_address);
    if (missed) found->second = read_from_l2(self, each.line_address);
    std::memcpy(static_cast<u8*>(to) + each.in_access, &found->second[each.in_line], each.bytes);
  });
}

void write_through_caches(const wave& self, u64 address, u64 bytes, const void* from) {
  for_pieces(address, bytes, [&](piece each) {
    const auto write = [&](u8* to) {
      std::memcpy(to + each.in_line, static_cast<const u8*>(from) + each.in_access, each.bytes);
    };
    for (cache* lines : {&unit_of(self).vector, &die_of(self).clean}) {
      if (const auto found = lines->find(each.line_address); found != lines->end()) write(found->second.data());
    }
    if (target.has_dies) {
      dirty_line& held = die_of(self).dirty[each.line_address];
      write(held.data.data());
      std::fill_n(&held.written[each.in_line], each.bytes, true);
    } else {
      write(pointer_to(each.line_address));
    }
  });
}

void bypass_caches(const wave& self, u64 address, u64 bytes) {
  for_pieces(address, bytes, [&](piece each) {
    unit_of(self).vector.erase(each.line_address);
    die_of(self).clean.erase(each.line_address);
    if (const auto held = die_of(self).dirty.extract(each.line_address))
      held.mapped().copy_to(pointer_to(each.line_address));
  });
}

void invalidate_caches(const wave& self) {
  unit_of(self).vector = cache();
  die_of(self).clean = cache();
}

void finish_write_back(wave& self) {
  if (self.writing_back) die_of(self).write_back();
  self.writing_back = false;
}

void flush_all_caches() {
  units.clear();
  for (die& each : dies) {
    each.write_back();
    each = {};
  }
}

}  // namespace wavesort::interpreter
