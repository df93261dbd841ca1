// For kernels that move elements to places which depend on counts, and keep their order. Each
// sub-group walks a chunk of its own, so that loads coalesce and a ballot ranks the lanes' elements
// with no barrier. A first walk counts, SumCounts gives each chunk its places, and a second writes.
#pragma once

#include "kernels/group.hpp"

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
    const i64 share = ceil_div(size, kGroup);
    const i64 first = least(g.id() * share, size), end = least(first + share, size);
    i64 sum = 0;
    for (i64 i = first; i < end; ++i) sum += list[i];
    i64 before = group_scan(g, sum, local.sums);
    for (i64 i = first; i < end; ++i) {
      const i64 count = list[i];
      list[i] = before;
      before += count;
    }
    if (g.id() != kGroup - 1) return;
    list[size] = before;
    if (total) *total = before;
  }
};

} // namespace sel
