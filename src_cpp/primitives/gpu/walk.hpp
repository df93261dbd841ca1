// For kernels that move elements to places which depend on counts, and keep their order. Each
// sub-group walks a chunk of its own, so that loads coalesce and a ballot ranks the lanes' elements
// with no barrier. A first walk counts, SumCounts gives each chunk its places, and a second writes.
#pragma once

#include "primitives/gpu/group.hpp"

namespace sel {

struct Walker {
  struct Local {};

  // The last group may have more walkers than were asked for.
  template <class G> static SEL_DEVICE i64 number(G &g) {
    return g.index() * kSubGroups + g.sub_group();
  }

  // Those of a ballot's votes that come from earlier lanes.
  template <class G> static SEL_DEVICE u32 earlier(G &g, u32 votes) {
    return votes & ((1u << g.lane()) - 1);
  }
};

template <class B, class Kernel> void launch_walkers(B &backend, const Kernel &kernel, i64 count) {
  backend.groups(kernel, ceil_div(count, kSubGroups), kGroup);
}

// Each group has a list of `size` counts and one more entry. Every entry becomes the sum of the
// counts before it.
struct SumCounts {
  i64 *lists;
  i64 size;
  i64 *total; // null, or a copy of the last entry of the only list

  struct Local {
    i64 sums[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    i64 *list = lists + g.index() * (size + 1);
    const i64 sum = scan(g, local, list, size, 0);
    if (g.id() != kGroup - 1) return;
    list[size] = sum;
    if (total) *total = sum;
  }

  // Starts from `before`, and returns the sum after the last count. One group does it all, so its
  // loads must coalesce: a sub-group takes a stretch of each tile.
  template <class G>
  static SEL_DEVICE i64 scan(G &g, Local &local, i64 *list, i64 size, i64 before) {
    constexpr int kItems = kScanItems<u64> / 2;
    for (i64 tile = 0; tile < size; tile += kItems * kGroup) {
      const i64 first = tile + g.sub_group() * (kItems * kSubGroup) + g.lane();
      i64 entries[kItems], in_stretch = 0;
#pragma unroll
      for (int j = 0; j < kItems; ++j) entries[j] = list[least(first + j * kSubGroup, size - 1)];
#pragma unroll
      for (int j = 0; j < kItems; ++j) {
        const i64 count = first + j * kSubGroup < size ? entries[j] : 0;
        const i64 inclusive = in_stretch + sub_group_scan(g, count);
        entries[j] = inclusive - count;
        in_stretch = g.shuffle(inclusive, kSubGroup - 1);
      }
      if (g.lane() == 0) local.sums[g.sub_group()] = in_stretch;
      g.barrier();
      i64 start = 0, in_tile = 0;
#pragma unroll
      for (int s = 0; s < kSubGroups; ++s) {
        const i64 sum = local.sums[s];
        start += s < g.sub_group() ? sum : 0;
        in_tile += sum;
      }
      start += before;
      before += in_tile;
#pragma unroll
      for (int j = 0; j < kItems; ++j) {
        if (first + j * kSubGroup < size) list[first + j * kSubGroup] = start + entries[j];
      }
      g.barrier();
    }
    return before;
  }
};

} // namespace sel
