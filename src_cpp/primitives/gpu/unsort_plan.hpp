// When to take unsort.hpp's way, and the workspace that it needs.
#pragma once

#include "core/task.hpp"

namespace sel {

// The results that a group deals at a time, and the length of the last windows.
constexpr int kUnsortTile = kPolicy.unsort_items * kGroup;
static_assert(std::has_single_bit(u32(kUnsortTile)));

// It takes the place of an 8-byte result.
struct alignas(8) IndexedResult {
  u32 index, result;
};

struct UnsortSpace {
  u32 *cursors; // [deal][row][window]
  IndexedResult *spare;
  BlockSizes bytes;
};

struct UnsortPlan {
  int deals, digit_bits;
  i64 windows; // room for those of one row, in any deal
  i64 max_allocation;

  // For 8-byte results. With one-byte keys, the workspace would pass the bound on memory.
  template <class R>
  static std::optional<UnsortPlan> of(const Task<R> &task, const Machine &machine) {
    const i64 n = task.rows.length, tiles = ceil_div(n, kUnsortTile);
    const bool applies = n >> 31 == 0 && task.rows.out_step == 1 && task.key_bytes() > 1;
    if (!applies || n < machine.tuning[unsort_length]) return {};
    const int bits = greatest(bit_length(tiles - 1), 1);
    const i64 deals = ceil_div(bits, clamped<i64>(machine.tuning[unsort_digit_bits], 1, 8));
    return UnsortPlan{int(deals), int(ceil_div(bits, deals)), round_up(tiles, kGroup),
                      machine.device.max_allocation};
  }

  UnsortSpace space(const Rows &rows, const Blocks &blocks) const {
    SplitArena arena(blocks, max_allocation);
    return {arena.take<u32>(deals * rows.count * windows),
            arena.take<IndexedResult>(rows.count * rows.length), arena.sizes()};
  }
};

} // namespace sel
