#include "memory.hpp"

#include <algorithm>
#include <sys/mman.h>

namespace xe {
namespace {

constexpr u8 kJunk = 0xA5;
constexpr u64 kJunkBytes = 1 << 24; // the rest stays untouched, so a huge allocation costs nothing

u8 *reserve(u64 size) {
  void *const bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (bytes == MAP_FAILED) fail("the host cannot map ", size, " bytes");
  return static_cast<u8 *>(bytes);
}

} // namespace

void Memory::add(void *address, u64 size, Kind kind) {
  u8 *bytes = static_cast<u8 *>(address);
  if (kind == Device) {
    bytes = reserve(size);
    std::memset(bytes, kJunk, std::min(size, kJunkBytes));
  }
  allocations_[u64(address)] = {u64(address), size, bytes, kind};
}

void Memory::remove(void *address) {
  const auto removed = allocations_.extract(u64(address));
  if (removed && removed.mapped().kind == Device)
    munmap(removed.mapped().bytes, removed.mapped().size);
}

u64 Memory::allocate_own(u64 size) {
  constexpr u64 kPadding = 4096; // the driver pads these, and block loads read ahead into that
  u8 *const bytes = reserve(size + kPadding);
  add(bytes, size + kPadding, Own);
  return u64(bytes);
}

u8 *Memory::for_host(const void *address, u64 size) const {
  const Allocation *const found = nearest(u64(address));
  if (!found || !found->holds(u64(address), 1)) return (u8 *)address;
  if (!found->holds(u64(address), size)) fail("it passes the end of its allocation");
  return found->bytes_at(u64(address));
}

void Memory::begin_launch(int kinds) {
  resident_kinds_ = kinds;
  arguments_.clear();
  recent_ = {};
}

void Memory::add_argument(u64 address) { arguments_.insert(nearest(address)); }

const Memory::Allocation *Memory::nearest(u64 address) const {
  const auto after = allocations_.upper_bound(address);
  return after == allocations_.begin() ? nullptr : &std::prev(after)->second;
}

u8 *Memory::look_up(u64 address, u64 size, Access access) {
  const Allocation *const found = nearest(address);
  if (!found || !found->holds(address, size)) {
    const std::string where =
        found ? concatenate(": it is at ", address - found->start, " in one of ", found->size) : "";
    fail(access == Access::Write ? "a write" : "a read", " of ", size, " bytes at ", hex(address),
         " leaves its allocation", where);
  }
  if (found->kind & ~resident_kinds_ && !arguments_.contains(found))
    fail("memory at ", hex(address), " need not be resident: the kernel has no access to its kind");
  recent_[look_ups_++ % recent_.size()] = *found;
  return found->bytes_at(address);
}

} // namespace xe
