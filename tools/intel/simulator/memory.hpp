// The memory that kernels can reach. Intel's driver hands out the addresses, so those of device
// memory have their top bits set, as on a real discrete GPU. Their bytes are kept here.
#pragma once

#include "common.hpp"

#include <array>
#include <map>
#include <set>

namespace xe {

enum class Access { Read, Write };

class Memory {
public:
  // The values are Level Zero's flags for a kernel's indirect access. `Own` is what the driver
  // gives a kernel for its constants and its private arrays.
  enum Kind { Own = 0, Host = 1, Device = 2, Shared = 4 };

  // Device memory starts as junk.
  void add(void *address, u64 size, Kind kind);
  void remove(void *address);
  u64 allocate_own(u64 size);

  // For a copy or a fill, which may also be of ordinary host memory.
  u8 *for_host(const void *address, u64 size) const;

  // `kinds` are those that the kernel has asked to have resident.
  void begin_launch(int kinds);
  // The allocation that an argument points into is resident too, whatever its kind.
  void add_argument(u64 address);

  // For a kernel. It fails unless one allocation has all of these bytes.
  u8 *for_kernel(u64 address, u64 size, Access access) {
    for (const Allocation &allocation : recent_) {
      if (allocation.holds(address, size)) return allocation.bytes_at(address);
    }
    return look_up(address, size, access);
  }

private:
  struct Allocation {
    u64 start = 0, size = 0;
    u8 *bytes = nullptr;
    Kind kind = Own;

    bool holds(u64 address, u64 count) const {
      return address - start < size && address - start + count <= size;
    }
    u8 *bytes_at(u64 address) const { return bytes + (address - start); }
  };

  // The last that starts at or below the address, or null.
  const Allocation *nearest(u64 address) const;
  u8 *look_up(u64 address, u64 size, Access access);

  std::map<u64, Allocation> allocations_;
  std::array<Allocation, 4> recent_;
  size_t look_ups_ = 0;
  int resident_kinds_ = 0;
  std::set<const Allocation *> arguments_;
};

} // namespace xe
