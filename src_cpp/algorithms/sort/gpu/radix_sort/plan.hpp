// radix_sort: a least-significant-digit sort, a byte in each pass, for long rows of 8- and 16-bit
// keys. `sort` moves raw bits and derives the digit each time, which keeps zeros and NaNs as they
// were. `argsort` moves keys with 32-bit indices, and widens those in the last pass.
//
// It takes wider keys in three cases: where sample_sort's buffer cannot be allocated, within
// multi_select, and where they differ in few digits, as few_digits.hpp describes.
//
// Scatter (scatter.hpp) moves one tile. For that it needs each digit's count in the whole row, and
// in the tiles before its own. The kernels of count.hpp give them in one of two ways:
//
//   counted       before each pass, CountDigits writes `leads` and `counts`, and ScanCounts turns
//                 the counts into offsets and `totals`
//   looked_back   before the first pass, CountTotals writes the `digit_totals` of all digits, and
//                 each tile adds up the `notices` of those before it
#pragma once

#include "algorithms/sort/requests.hpp"
#include "algorithms/sort/thresholds.hpp"
#include "core/arena.hpp"
#include "core/task.hpp"

namespace sel::radix_sort {

constexpr int kSortBins = 256;
constexpr u32 kLookBackLength = 1 << 30; // a count shares its word with two flags

enum class Offsets : u8 { none, counted, looked_back }; // a row of one tile needs none

constexpr int kFewDigits = 2;

// Passes alternate between two buffers. In `sort` the result is one of them.
struct Space {
  u32 *tickets;      // for each pass
  u32 *notices;      // [row][tile][digit]
  u32 *digit_totals; // [row][pass][digit]
  u32 *digits;       // for few_digits.hpp
  i64 zeroed_bytes;  // these start as zero
  u32 *totals;       // [row][digit]
  u32 *counts;       // [row][digit][chunk]
  u16 *leads;        // [row][tile][digit]
  void *blank;       // a sub-group may load it, and then drops what it got
  void *keys[2];
  u32 *positions[2];
  BlockSizes bytes;
};

struct Strategy {
  static constexpr auto kName = "radix_sort";

  Offsets offsets;
  int chunk_tiles; // that one group counts
  i64 chunks;      // to a row
  bool spreads;    // the indices are left in dense rows, and spread over the columns afterwards
  i64 busy_groups; // that fill the device
  i64 max_allocation;

  static Fit fit(const Task<op::Sort> &task, const Machine &) {
    return {task.rows.length >> 32 == 0};
  }

  Strategy(const Task<op::Sort> &task, const Machine &machine)
      : busy_groups(machine.busy_groups()), max_allocation(machine.device.max_allocation) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, tile = tile_of(task);
    const i64 filling = task.rows.count * ceil_div(n, tile) / machine.busy_groups();
    const i64 most = least(tuning[radix_chunk_tiles], 0xffff / tile + 1); // leads have 16 bits
    chunk_tiles = int(clamped<i64>(filling, 1, most));
    chunks = ceil_div(n, chunk_tiles * tile);
    const bool looks_back = machine.device.groups_progress && task.key_bytes() > 1 &&
                            n >= tuning[look_back_tiles] * tile && n + tile < kLookBackLength;
    offsets = n <= tile ? Offsets::none : looks_back ? Offsets::looked_back : Offsets::counted;
    spreads = task.request.has_indices() && task.rows.out_step > tuning[scatter_step];
  }

  BlockSizes workspace_bytes(const Task<op::Sort> &task) const { return space(task, {}).bytes; }

  // All but the buffers. `few_digits` is whether they are for that variant.
  Space tables(const Task<op::Sort> &task, Arena &arena, bool few_digits) const {
    const bool looks_back = offsets == Offsets::looked_back, counted = offsets == Offsets::counted;
    const int passes = task.key_bytes();
    const i64 lines = task.rows.count * kSortBins, start = arena.bytes();
    const i64 tiles = ceil_div(task.rows.length, tile_of(task));
    Space space{};
    space.tickets = arena.take<u32>(looks_back ? passes : 0);
    space.notices = arena.take<u32>(looks_back ? lines * tiles : 0);
    space.digit_totals = arena.take<u32>(looks_back || few_digits ? lines * passes : 0);
    space.digits = arena.take<u32>(few_digits);
    space.zeroed_bytes = arena.bytes() - start;
    space.totals = arena.take<u32>(counted ? lines : 0);
    space.counts = counted && chunks > 1 ? arena.take<u32>(lines * chunks) : space.totals;
    space.leads = arena.take<u16>(counted ? lines * tiles : 0);
    space.blank = arena.take<u32>(kSubGroup * kPolicy.radix_items(task.key_bytes()));
    return space;
  }

  // The tables and each of the four buffers may get a block of their own. No buffer is larger than
  // the input or the result, which the device did allocate.
  Space space(const Task<op::Sort> &task, const Blocks &blocks) const {
    const bool indices = task.request.has_indices();
    const int passes = task.key_bytes();
    const i64 elements = task.rows.count * task.rows.length;
    Arena first(blocks[0]);
    Space space = tables(task, first, false);
    SplitArena arena(blocks, max_allocation);
    arena.take(first.bytes());
    for (int b = 0; b < 2; ++b) {
      space.keys[b] = arena.take(b < least(passes - 1, 1 + indices) ? elements * passes : 0);
      space.positions[b] = arena.take<u32>(indices && b < passes - !spreads ? elements : 0);
    }
    space.bytes = arena.sizes();
    return space;
  }

private:
  static i64 tile_of(const Task<op::Sort> &task) {
    return kGroup * kPolicy.radix_items(task.key_bytes());
  }
};

} // namespace sel::radix_sort
