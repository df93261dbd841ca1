// The two kernels of op::CheckOffsets. Each offset is read once, so the starts that are checked are
// those that are written, even if another thread changes the offsets.
#pragma once

#include "algorithms/ragged/offsets.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::ragged {

constexpr int kOffsetItems = 8, kOffsetTile = kOffsetItems * kGroup;

// A group copies a tile of offsets. If they are bad, it writes -1 for each.
template <class K> struct CopyOffsets {
  GivenOffsets<K> offsets;
  i64 *starts;

  struct Local {
    K tile[kOffsetTile];
    Votes votes;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 first = g.index() * kOffsetTile + g.id();
    K own[kOffsetItems];
#pragma unroll
    for (int j = 0; j < kOffsetItems; ++j)
      own[j] = offsets[least(first + j * kGroup, offsets.count - 1)];
#pragma unroll
    for (int j = 0; j < kOffsetItems; ++j) local.tile[g.id() + j * kGroup] = own[j];
    g.barrier();
    bool is_bad = false;
#pragma unroll
    for (int j = 0; j < kOffsetItems; ++j)
      is_bad |=
          (own[j] > offsets.limit) | (own[j] < local.tile[greatest(g.id() + j * kGroup - 1, 0)]);
    is_bad = local.votes.any(g, is_bad);
#pragma unroll
    for (int j = 0; j < kOffsetItems; ++j) {
      if (first + j * kGroup < offsets.count)
        starts[first + j * kGroup] = is_bad ? -1 : i64(own[j]);
    }
  }
};

// One group looks at the first start of each tile. If any is bad, it sets all starts to 0.
struct ClearBadStarts {
  i64 *starts;
  i64 count;

  using Local = Votes;

  template <class G> SEL_DEVICE void operator()(G &g, Local &votes) const {
    bool is_bad = false;
#pragma unroll 4
    for (i64 i = i64(g.id()) * kOffsetTile; i < count; i += kGroup * kOffsetTile)
      is_bad |= starts[i] < greatest<i64>(starts[greatest<i64>(i - 1, 0)], 0);
    if (!votes.any(g, is_bad)) return;
    for (i64 i = g.id(); i < count; i += kGroup) starts[i] = 0;
  }
};

} // namespace sel::ragged
