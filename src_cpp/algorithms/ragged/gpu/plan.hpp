// ragged: sorts rows whose lengths only the device knows. Each row takes one of three ways.
//
//   short    A sub-group packs as many neighbouring rows as its lanes hold, and sorts them together
//            with the steps of `merge`.                                            short_rows.hpp
//   a tile   That sub-group lists each longer row as one or more tiles. A group then sorts each
//            tile, as `sample_sort` does a bucket.                                      tiles.hpp
//   longer   The sorted tiles of a row are merged in pairs, in one launch for each doubling. Every
//            group makes a part of one merge, so a single long row keeps all busy.     merges.hpp
//
// A top-k takes the same steps, but keeps only the first k of each sorted run. `statistics` takes
// the first two for quantiles, and reads longer rows in passes. For many quantiles the rows are
// sorted instead, and read_sorted.hpp reads them off.
//
// check_offsets.hpp checks the offsets beforehand, and results.hpp says where sorted entries go.
#pragma once

#include "algorithms/ragged/ragged_rows.hpp"
#include "algorithms/ragged/thresholds.hpp"

namespace sel::ragged {

// On chip, a key has at least 32 bits.
constexpr int entry_bytes(int key_bytes, bool has_index) {
  return greatest(key_bytes, 4) + (has_index ? 4 : 0);
}

// The entries of short rows that a lane holds. Beside them it needs registers both for a merge and
// for the arithmetic of quantiles, so this is the lesser of the policy's counts for those.
constexpr int lane_items(int entry_bytes) {
  return least(kPolicy.merge_items(entry_bytes), kPolicy.slice_items(least(entry_bytes, 8)));
}
constexpr int tile_of(int entry_bytes) { return kGroup * kPolicy.tile_items(entry_bytes); }

// Part of a row that is not short. A row's tiles are neighbours in the list.
struct RowTile {
  u32 row;
  u32 row_start, row_length;
  u32 number; // within its row
};

struct TileList {
  struct TileCounts {
    u32 listed;
    u32 taken;   // beyond the first of each group
    u32 longest; // of the rows that have several tiles
  };

  TileCounts *counts;
  RowTile *tiles;
  u32 *tallies; // as in sample_sort/restore.hpp
};

// The sizes for the first two ways.
struct OnChipSizes {
  i64 tile;
  i64 short_length;
  i64 row_weight; // see RaggedRows::work_before
  i64 share;      // of the work, for each sub-group
  i64 sub_groups;
  i64 most_tiles;
  i64 groups; // that take the listed tiles in turn

  OnChipSizes() = default;

  // `results` is the number for each row: its k or its targets, or 0 for a sort.
  template <class R> OnChipSizes(const Task<R> &task, const Machine &machine, i64 results) {
    const i64 n = task.rows.length, rows = rows_of(task);
    const int bytes = entry_bytes(task.key_bytes(), task.request.has_indices());
    const i64 held = kSubGroup * lane_items(bytes);
    tile = tile_of(bytes);
    short_length = least(machine.tuning[ragged_short_length], held);
    row_weight = lane_items(bytes) + results;
    const i64 work = n + rows * row_weight;
    share = least(greatest(work / (2 * machine.busy_groups() * kSubGroups), held),
                  machine.tuning[ragged_share]);
    sub_groups = ceil_div(work, share);
    most_tiles = least(rows, n / (short_length + 1)) + n / tile;
    groups = least(most_tiles, machine.busy_groups());
  }

  // Places, and the numbers of rows and results, have 32 bits.
  template <class R> static bool fits(const Task<R> &task, i64 results) {
    return (task.rows.length | rows_of(task) | 2 * results) >> 32 == 0;
  }

  TileList list(Arena &arena) const {
    return {arena.take<TileList::TileCounts>(1), arena.take<RowTile>(most_tiles),
            arena.take<u32>(most_tiles)};
  }
};

constexpr int kMergeGroups = 12; // for each compute unit: a multiple of those that fit on it

struct Space {
  TileList list;
  // A row's last merge reads the first buffer, and those before it take turns. Without indices, the
  // result is the second buffer.
  void *entries[2];
  u32 *positions[2]; // beside 64-bit keys
  BlockSizes bytes;
};

struct Strategy {
  static constexpr auto kName = "ragged";

  OnChipSizes sizes{};
  int merges = 0; // that the longest possible row needs
  i64 merge_groups = 0;
  i64 pitch = 0; // the room for a tile's entries in a buffer
  i64 max_allocation = 0;

  static Fit fit(const Task<op::CheckOffsets> &, const Machine &) { return {true}; }
  static Fit fit(const Task<op::RaggedSort> &task, const Machine &) {
    return {OnChipSizes::fits(task, task.request.k)};
  }
  static Fit fit(const Task<op::Quantiles> &task, const Machine &) {
    return {task.request.is_sorted};
  }

  template <OneOf<op::CheckOffsets, op::Quantiles> R> Strategy(const Task<R> &, const Machine &) {}
  Strategy(const Task<op::RaggedSort> &task, const Machine &machine)
      : sizes(task, machine, task.request.k),
        merges(bit_length((task.rows.length - 1) / sizes.tile)),
        merge_groups(least(2 * sizes.most_tiles, kMergeGroups * machine.device.compute_units)),
        pitch(task.request.k != 0 && 2 * task.request.k < sizes.tile ? task.request.k : sizes.tile),
        max_allocation(machine.device.max_allocation) {}

  BlockSizes workspace_bytes(const Task<op::RaggedSort> &task) const {
    return space(task, {}).bytes;
  }

  Space space(const Task<op::RaggedSort> &task, const Blocks &blocks) const {
    const i64 n = task.rows.length, key = task.key_bytes();
    const bool indices = task.request.has_indices();
    Space space{};
    Arena tables(blocks[0]);
    space.list = sizes.list(tables);
    SplitArena arena(blocks, max_allocation);
    arena.take(tables.bytes());
    const i64 room = pitch == sizes.tile ? n : 2 * (n / sizes.tile) * pitch; // see SortedRuns::run
    for (int b = 0; b < least(merges, indices ? 2 : 1); ++b) {
      space.entries[b] = arena.take(room * (indices ? 8 : key));
      space.positions[b] = arena.take<u32>(indices && key == 8 ? room : 0);
    }
    space.bytes = arena.sizes();
    return space;
  }
};

} // namespace sel::ragged
