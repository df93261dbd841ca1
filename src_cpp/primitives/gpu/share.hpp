// The entries that an item holds, when a group has a varying number of them in its registers.
#pragma once

#include "primitives/gpu/group.hpp"

namespace sel {

// The item goes over its N registers in *turns* of four. A turn has no branch in it, so that its
// loads and atomics overlap. A sub-group leaves out the turns in which it holds nothing.
template <int N> struct Share {
  static constexpr int kTurn = 4, kStretch = kTurn * kSubGroup;

  int turns; // the same throughout a sub-group
  int real;  // so many registers hold entries. The others in those turns are padding

  // Of `count` slots, of which the sub-groups take a stretch each in every turn.
  template <class G> static SEL_DEVICE Share of(G &g, int count) {
    const u32 left = greatest(count - g.sub_group() * kStretch, 0);
    const u32 own = greatest(count - slot(g, 0), 0);
    constexpr u32 kAll = kTurn * kGroup;
    return {int((left + kAll - 1) / kAll),
            int(own / kAll * kTurn + least<u32>((own % kAll + kSubGroup - 1) / kSubGroup, kTurn))};
  }

  // The slot that `of` gives to register j.
  template <class G> static SEL_DEVICE int slot(G &g, int j) {
    return g.sub_group() * kStretch + g.lane() + j / kTurn * kTurn * kGroup + j % kTurn * kSubGroup;
  }

  // Calls each step(j) for all registers of a turn before it goes on to the next step.
  template <class... Steps> SEL_DEVICE void for_each(Steps... steps) const {
#pragma unroll
    for (int turn = 0; turn < N / kTurn; ++turn) {
      if (turn >= turns) break;
      (repeat(Unrolled<kTurn>{}, [&](int i) SEL_INLINED { steps(turn * kTurn + i); }), ...);
    }
  }
};

} // namespace sel
