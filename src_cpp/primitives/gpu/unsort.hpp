// Undoes a sort: takes results that were worked out in sorted order back to their elements.
//
// Written straight there, each result of a long row would cost a whole transaction with memory. So
// each is paired with its element's index, and the pairs are dealt by those indices into ever
// shorter *windows*, until one fits in local memory. The indices are a permutation, so each
// window's room is known beforehand.
//
// A row that changed while it was sorted may have got any order. The kernels then stay within the
// row, but a result may be any number.
#pragma once

#include "primitives/gpu/group.hpp"
#include "primitives/gpu/unsort_plan.hpp"

#include <utility>

namespace sel {

// A tile of dense rows.
struct UnsortTile {
  i64 row, row_start;
  u32 first;
  int count;

  SEL_DEVICE UnsortTile(Division place, i64 length)
      : row(place.quotient), row_start(row * length), first(u32(place.remainder) * kUnsortTile),
        count(int(least<i64>(length - first, kUnsortTile))) {}

  // Registers past the tile's end get its last pair again.
  template <class G, int N>
  SEL_DEVICE void load(G &g, const IndexedResult *pairs, IndexedResult (&own)[N]) const {
    pairs += row_start + first;
#pragma unroll
    for (int j = 0; j < N; ++j) own[j] = pairs[least(j * kGroup + g.id(), count - 1)];
  }
};

// A group deals a tile into windows of 2^shift places, by the digit of the index from that bit on.
struct DealByIndex {
  static constexpr int N = kPolicy.unsort_items;
  static constexpr int kResident = 4;

  const IndexedResult *from;
  IndexedResult *to;
  u32 *cursors;
  i64 length, windows;
  Divisor tiles; // to a row
  int shift;
  u32 mask;

  struct Local {
    IndexedResult pairs[kUnsortTile];
    u32 starts[kGroup];    // of each window's run in the tile
    u32 distances[kGroup]; // from there to its place in the row
    u32 sums[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const UnsortTile tile(tiles.divide(g.index()), length);
    const auto digit = [&](IndexedResult pair) { return pair.index >> shift & mask; };
    const auto is_real = [&](int j) { return j * kGroup + g.id() < tile.count; };
    IndexedResult own[N];
    tile.load(g, from, own);
    local.starts[g.id()] = 0;
    g.barrier();
    u32 slots[N];
#pragma unroll
    for (int j = 0; j < N; ++j) slots[j] = g.local_add(&local.starts[digit(own[j])], is_real(j));
    g.barrier();
    const u32 window = (tile.first >> shift & ~mask) + g.id(), in_tile = local.starts[g.id()];
    const u32 earlier = in_tile ? g.global_add(cursors + tile.row * windows + window, in_tile) : 0;
    const u32 start = local.starts[g.id()] = group_scan(g, in_tile, local.sums);
    g.barrier();
#pragma unroll
    for (int j = 0; j < N; ++j) {
      if (is_real(j)) local.pairs[slots[j] + local.starts[digit(own[j])]] = own[j];
    }
    local.distances[g.id()] = (window << shift) + earlier - start;
    g.barrier();
#pragma unroll 4
    for (int slot = g.id(); slot < tile.count; slot += kGroup) {
      const IndexedResult pair = local.pairs[slot];
      to[tile.row_start + least(local.distances[digit(pair)] + slot, u32(length - 1))] = pair;
    }
  }
};

// A group orders a last window, and calls write(place, result) for each of its places.
template <class Write> struct PlaceByIndex {
  static constexpr int kResident = 4;

  const IndexedResult *from;
  Write write;
  i64 length;
  Divisor tiles;

  struct Local {
    u32 results[kUnsortTile];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const UnsortTile tile(tiles.divide(g.index()), length);
    IndexedResult own[kPolicy.unsort_items];
    tile.load(g, from, own);
#pragma unroll
    for (int j = 0; j < kPolicy.unsort_items; ++j) {
      if (j * kGroup + g.id() < tile.count)
        local.results[own[j].index % kUnsortTile] = own[j].result;
    }
    g.barrier();
#pragma unroll 4
    for (int slot = g.id(); slot < tile.count; slot += kGroup)
      write(tile.row_start + tile.first + slot, local.results[slot]);
  }
};

// Each row of `pairs` may be in any order. `write` may overwrite them.
template <class B, class Write>
void unsort(B &backend, const UnsortPlan &plan, const Rows &rows, const Blocks &blocks,
            IndexedResult *pairs, const Write &write) {
  const UnsortSpace space = plan.space(rows, blocks);
  const i64 tiles = ceil_div(rows.length, kUnsortTile), cursors = rows.count * plan.windows;
  IndexedResult *spare = space.spare;
  backend.zero(space.cursors, plan.deals * cursors * i64(sizeof(u32)));
  for (int later = plan.deals - 1; later >= 0; --later) {
    const int shift = lowest_bit(u32(kUnsortTile)) + later * plan.digit_bits;
    backend.groups(DealByIndex{pairs, spare, space.cursors + later * cursors, rows.length,
                               plan.windows, Divisor(tiles), shift, low_bits(plan.digit_bits)},
                   rows.count * tiles, kGroup);
    std::swap(pairs, spare);
  }
  backend.groups(PlaceByIndex<Write>{pairs, write, rows.length, Divisor(tiles)}, rows.count * tiles,
                 kGroup);
}

} // namespace sel
