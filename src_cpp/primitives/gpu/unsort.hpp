// Undoes a sort, in place: the result at place i of a row moves to place order[i].
//
// Written straight there, each 8-byte result of a long row would cost a whole transaction with
// memory. So the results are first dealt by their indices into windows that fit in the cache. The
// indices are a permutation, so each window's room is known beforehand.
#pragma once

#include "core/layout.hpp"
#include "primitives/gpu/group.hpp"
#include "primitives/gpu/unsort_plan.hpp"

namespace sel {

struct DealByIndex {
  static constexpr int N = kPolicy.unsort_items, kTile = N * kGroup;
  static constexpr int kResident = 4;

  const u64 *results; // dense rows, as the order is
  Indices order;
  UnsortSpace space;
  i64 length;
  Divisor tiles; // to a row
  int window_bits;

  struct Local {
    u64 results[kTile];
    u32 indices[kTile];
    u32 starts[kGroup]; // of each window's run in the tile
    u32 shifts[kGroup]; // from there to its place in the row
    u32 sums[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [row, tile] = tiles.divide(g.index());
    const i64 first = row * length + tile * kTile;
    const int count = int(least<i64>(length - tile * kTile, kTile));
    const u32 last = u32(length - 1);
    u64 own[N];
    u32 indices[N], ranks[N];
#pragma unroll
    for (int j = 0; j < N; ++j) {
      const i64 at = first + least(j * kGroup + g.id(), count - 1);
      own[j] = results[at];
      indices[j] = least(order.low_word(at), last);
    }
    local.starts[g.id()] = 0;
    g.barrier();
#pragma unroll
    for (int j = 0; j < N; ++j)
      ranks[j] = g.local_add(&local.starts[indices[j] >> window_bits], j * kGroup + g.id() < count);
    g.barrier();
    const u32 in_tile = local.starts[g.id()];
    const u32 earlier = in_tile ? g.global_add(space.cursors + row * kGroup + g.id(), in_tile) : 0;
    const u32 start = local.starts[g.id()] = group_scan(g, in_tile, local.sums);
    g.barrier();
#pragma unroll
    for (int j = 0; j < N; ++j) ranks[j] += local.starts[indices[j] >> window_bits];
#pragma unroll
    for (int j = 0; j < N; ++j) {
      if (j * kGroup + g.id() < count)
        local.results[ranks[j]] = own[j], local.indices[ranks[j]] = indices[j];
    }
    local.shifts[g.id()] = (u32(g.id()) << window_bits) + earlier - start;
    g.barrier();
#pragma unroll 4
    for (int slot = g.id(); slot < count; slot += kGroup) {
      const u32 index = local.indices[slot];
      const i64 at = row * length + least(local.shifts[index >> window_bits] + slot, last);
      space.results[at] = local.results[slot];
      space.indices[at] = index;
    }
  }
};

struct PlaceByIndex {
  UnsortSpace space;
  u64 *results;
  Divisor length;

  SEL_FN void operator()(i64 item) const {
    const i64 row_start = item - length.divide(item).remainder;
    results[row_start + least(space.indices[item], u32(length.value() - 1))] = space.results[item];
  }
};

// A row that changed while it was sorted may have got any order, so the kernels clamp every index.
// Each result is then still one that was there before.
template <class B>
void unsort(B &backend, const UnsortPlan &plan, const Rows &rows, const Blocks &blocks,
            void *results, Indices order) {
  const UnsortSpace space = plan.space(rows, blocks);
  const i64 tiles = ceil_div(rows.length, DealByIndex::kTile);
  backend.zero(space.cursors, rows.count * kGroup * i64(sizeof(u32)));
  backend.groups(DealByIndex{static_cast<u64 *>(results), order, space, rows.length, Divisor(tiles),
                             plan.window_bits},
                 rows.count * tiles, kGroup);
  backend.items(PlaceByIndex{space, static_cast<u64 *>(results), Divisor(rows.length)},
                rows.count * rows.length);
}

} // namespace sel
