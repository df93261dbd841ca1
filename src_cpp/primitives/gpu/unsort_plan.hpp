// When to take unsort.hpp's way, and the workspace that it needs.
#pragma once

#include "core/task.hpp"

namespace sel {

// Results go back to their elements by windows if n >= unsort_length. A window has
// max(unsort_length / 8, n / 256) of them, rounded up to a power of two.
SEL_THRESHOLD(unsort_length, 1 << 22);

struct UnsortSpace {
  u32 *cursors; // [row][window]
  u64 *results;
  u32 *indices;
  BlockSizes bytes;
};

struct UnsortPlan {
  int window_bits;
  i64 max_allocation;

  // For 8-byte results. With one-byte keys, the workspace would pass the bound on memory.
  template <class R>
  static std::optional<UnsortPlan> of(const Task<R> &task, const Machine &machine) {
    const i64 n = task.rows.length, shortest = machine.tuning[unsort_length];
    if (n < shortest || n >> 32 != 0 || task.rows.out_step != 1 || task.key_bytes() == 1) return {};
    return UnsortPlan{bit_length(greatest(shortest / 8, ceil_div(n, kGroup)) - 1),
                      machine.device.max_allocation};
  }

  UnsortSpace space(const Rows &rows, const Blocks &blocks) const {
    SplitArena arena(blocks, max_allocation);
    return {arena.take<u32>(rows.count * kGroup), arena.take<u64>(rows.count * rows.length),
            arena.take<u32>(rows.count * rows.length), arena.sizes()};
  }
};

} // namespace sel
