#include "spaces.hpp"

#include "settings.hpp"

#include <algorithm>

namespace xe {
namespace {

using Space = Surface::Space;

constexpr u8 kScratchJunk = 0xC3;

u64 updated(Atomic operation, size_t bytes, u64 old, u64 first, u64 second) {
  const auto as_signed = [unused = 64 - 8 * bytes](u64 x) { return i64(x << unused) >> unused; };
  switch (operation) {
  case Atomic::Increment: return old + 1;
  case Atomic::Decrement: return old - 1;
  case Atomic::Load: return old;
  case Atomic::Store: return first;
  case Atomic::Add: return old + first;
  case Atomic::Subtract: return old - first;
  case Atomic::SignedMin: return std::min(as_signed(old), as_signed(first));
  case Atomic::SignedMax: return std::max(as_signed(old), as_signed(first));
  case Atomic::UnsignedMin: return std::min(old, first);
  case Atomic::UnsignedMax: return std::max(old, first);
  case Atomic::CompareExchange: return old == first ? second : old;
  case Atomic::And: return old & first;
  case Atomic::Or: return old | first;
  case Atomic::Xor: return old ^ first;
  case Atomic::FloatAdd:
    if (bytes == 4) return std::bit_cast<u32>(get<float>(&old) + get<float>(&first));
    [[fallthrough]];
  default: fail("this atomic is not modelled");
  }
}

Surface buffer(const std::map<u32, u64> &surfaces, u32 name) {
  const auto found = surfaces.find(name);
  if (found == surfaces.end()) fail("there is no surface ", hex(name));
  return {Space::Global, found->second};
}

} // namespace

// The last three indices of the binding table name no buffer.
Surface Spaces::bound_surface(u32 index) const {
  if (index == 254) return {Space::Local};
  if (index == 253 || index == 255)
    return {settings.is_xe_lp() ? Space::Scratch : Space::Arguments};
  return buffer(shared_.bound_surfaces, index);
}

Surface Spaces::bindless_surface(u32 handle) const {
  return buffer(shared_.bindless_surfaces, handle & ~low_bits(12));
}

void Spaces::atomic(Atomic operation, Surface surface, u64 address, size_t bytes, const u8 *first,
                    const u8 *second, u8 *result) {
  if (address % bytes) fail("an atomic at ", hex(address), " is not aligned");
  const auto value_at = [&](const u8 *at) {
    return bytes == 8 ? get<u64>(at) : bytes == 4 ? get<u32>(at) : get<u16>(at);
  };
  const Access access = operation == Atomic::Load ? Access::Read : Access::Write;
  u8 *const memory = reach(surface, address, bytes, access);
  const u64 old = value_at(memory);
  const u64 fresh = updated(operation, bytes, old, value_at(first), value_at(second));
  copy(memory, reinterpret_cast<const u8 *>(&fresh), bytes);
  if (result) copy(result, reinterpret_cast<const u8 *>(&old), std::max<size_t>(bytes, 4));
}

u8 *Spaces::reach(Surface surface, u64 address, size_t bytes, Access access) {
  const auto within = [&](std::vector<u8> &space, const char *name) {
    if (address + bytes > space.size())
      fail("byte ", address + bytes - 1, " lies outside the ", space.size(), " of ", name);
    return &space[address];
  };
  switch (surface.space) {
  case Space::Global: return shared_.global.for_kernel(surface.base + address, bytes, access);
  case Space::Arguments: return within(shared_.arguments, "the arguments");
  case Space::Local:
    address &= low_bits(20); // the compiler leaves a tag above
    if (access == Access::Read && address + bytes > shared_.local.size()) {
      static u8 zeros[1024];
      ++shared_.stray_local_reads;
      return zeros;
    }
    return within(shared_.local, "local memory");
  default:
    std::vector<u8> &scratch = scratch_[surface.base];
    scratch.resize(shared_.scratch_bytes, kScratchJunk);
    return within(scratch, "scratch memory");
  }
}

} // namespace xe
