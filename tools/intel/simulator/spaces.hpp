// The address spaces that a thread's loads, stores and atomics go to.
#pragma once

#include "memory.hpp"

#include <vector>

namespace xe {

// A space, and where in it a message's addresses start.
struct Surface {
  enum class Space { Global, Local, Arguments, Scratch } space;
  u64 base = 0;
};

// What all threads of a launch share.
struct LaunchMemory {
  Memory &global;
  std::vector<u8> local;     // of the group that is running
  std::vector<u8> arguments; // those that a thread loads for itself
  size_t scratch_bytes = 0;  // for each thread
  // The address of each buffer argument, by its index in the binding table or by its handle.
  std::map<u32, u64> bound_surfaces, bindless_surfaces;
  u64 stray_local_reads = 0; // beyond local memory, where hardware reads zeros
};

// The operation codes of atomics, as an LSC message has them.
enum class Atomic {
  Increment = 0x8,
  Decrement,
  Load,
  Store,
  Add,
  Subtract,
  SignedMin,
  SignedMax,
  UnsignedMin,
  UnsignedMax,
  CompareExchange,
  FloatAdd,
  And = 0x18,
  Or,
  Xor,
  Unknown = 0x3F,
};

// One thread's view.
class Spaces {
public:
  explicit Spaces(LaunchMemory &shared) : shared_(shared) {}

  Surface bound_surface(u32 index) const;
  Surface bindless_surface(u32 handle) const;

  // Between memory and a register. A load fills the rest of `slot_bytes` with zeros.
  void transfer(Access access, Surface surface, u64 address, u8 *slot, size_t bytes,
                size_t slot_bytes = 0) {
    u8 *const memory = reach(surface, address, bytes, access);
    if (access == Access::Write) return copy(memory, slot, bytes);
    if (slot_bytes > bytes) put<u32>(slot, 0);
    copy(slot, memory, bytes);
  }

  // `result` gets the old value, and may be null.
  void atomic(Atomic operation, Surface surface, u64 address, size_t bytes, const u8 *first,
              const u8 *second, u8 *result);

private:
  // The usual size as a constant spares a call.
  static void copy(u8 *to, const u8 *from, size_t bytes) {
    if (bytes == 4) return put(to, get<u32>(from));
    std::memcpy(to, from, bytes);
  }

  u8 *reach(Surface surface, u64 address, size_t bytes, Access access);

  LaunchMemory &shared_;
  std::map<u64, std::vector<u8>> scratch_; // by the surface's base
};

} // namespace xe
