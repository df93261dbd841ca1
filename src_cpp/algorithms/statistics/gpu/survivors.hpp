// Each pass for a quantile is over a part of the range of the one before. So a group that shares a
// slice lists the elements that it finds in range, and if they fit, later passes read only those.
#pragma once

#include "algorithms/statistics/gpu/slice_portion.hpp"

namespace sel::statistics {

// One group's list.
template <class K> struct Survivors {
  K *keys;
  u32 *indices; // in the row
  u32 capacity;

  // `count` is in local memory. It goes on beyond the capacity, to show that the list is of no use.
  template <class G, int N>
  SEL_DEVICE void append(G &g, u32 &count, const SlicePortion<K, N> &share, u32 hits) const {
    if (hits != 0) {
      for (u32 slot = g.local_add(&count, count_bits(hits)); hits != 0 && slot < capacity;
           hits &= hits - 1, ++slot) {
        keys[slot] = item_at<N>(share.keys, lowest_bit(hits));
        indices[slot] = u32(share.index(lowest_bit(hits)));
      }
    }
    g.sub_barrier();
  }
};

} // namespace sel::statistics
