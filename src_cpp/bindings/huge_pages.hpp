// Asks Linux for huge pages. NumPy does so for its own large arrays, but other libraries do not.
#pragma once

#include "core/common.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace sel {

constexpr i64 kHugePageBytes = 4 << 20; // the least that are worth advice

// A fresh allocation is otherwise faulted in a page at a time, which can cost more than the work.
inline void advise_huge_pages(std::uintptr_t address, i64 bytes) {
  if (bytes < kHugePageBytes) return;
  const std::uintptr_t first = round_up(i64(address), getpagesize());
  madvise(reinterpret_cast<void *>(first), address + bytes - first, MADV_HUGEPAGE);
}

} // namespace sel
