// Where the sorted runs of a long row lie between two merges.
#pragma once

#include "algorithms/ragged/gpu/load.hpp"

namespace sel::ragged {

// In global memory, a key without an index keeps its own width.
template <class K, class E> using Stored = std::conditional_t<kIndexed<E>, E, BareKey<K>>;

// Before merge number m, a row's run i has the entries of 2^m tiles, from tile i * 2^m on.
template <class K, class E> struct SortedRuns {
  static constexpr u32 kTile = tile_of(sizeof(E));
  using Entries = sample_sort::DealtEntries<Stored<K, E>>;

  Entries last, other; // the row's last merge reads `last`
  u32 pitch;           // the room for each tile
  u32 kept;            // the most entries that a run keeps

  static SEL_FN int merges_of(const RowTile &tile) {
    return bit_length((tile.row_length - 1) / kTile);
  }

  // The run that begins with the tile `first`, before merge number `merge`.
  SEL_FN Entries run(const RowTile &tile, int merge, u32 first) const {
    const bool is_other = (merges_of(tile) - merge) % 2 == 0;
    // Both are copied first. Choosing between their addresses would keep them out of registers.
    const Entries one = last, two = other;
    const Entries buffer{is_other ? two.main : one.main, is_other ? two.positions : one.positions};
    // A long row has at most twice as many tiles as it has whole ones, so rows do not overlap.
    const u32 row = pitch == kTile ? tile.row_start : 2 * (tile.row_start / kTile) * pitch;
    return buffer.from(row + first * pitch);
  }

  // That of the run of so many tiles from `first` on.
  SEL_FN u32 length(const RowTile &tile, u32 first, u32 tiles) const {
    const i64 left = tile.row_length - i64(first) * kTile;
    return u32(least<i64>(clamped<i64>(left, 0, i64(tiles) * kTile), kept));
  }
};

} // namespace sel::ragged
