// A search is the hunt for one rank of one row. Member s of a row has search s, and an interpolated
// target has two, for the ranks on either side of it.
#pragma once

#include "core/common.hpp"

namespace sel::buckets {

// The keys low..high hold the wanted element, which has `rank` elements of that range before it.
// Two searches of a row have the same range, or ranges that do not overlap.
template <class K> struct BucketSearch {
  K low;
  K high;
  u32 rank;

  SEL_FN bool is_open() const { return low < high; }

  // Settles it, given all keys of its range. Each step halves the range, and then shrinks it to the
  // keys that are in it.
  SEL_FN void finish(const K *keys, u32 count) {
    low = kMaxKey<K>, high = 0;
    for (u32 i = 0; i < count; ++i) low = least(low, keys[i]), high = greatest(high, keys[i]);
    u32 below = 0;
    while (low < high) {
      const K middle = K(low + K(high - low) / 2);
      // Keys on the other side wrap round to great distances.
      K down = kMaxKey<K>, up = kMaxKey<K>;
      u32 up_to = 0;
#pragma unroll 4
      for (u32 i = 0; i < count; ++i) {
        const K distance = K(middle - keys[i]);
        up_to += keys[i] <= middle;
        down = least(down, distance);
        up = least(up, K(~distance));
      }
      if (rank < up_to) {
        high = K(middle - down);
      } else {
        low = K(middle + 1 + up);
        below = up_to;
      }
    }
    rank -= below;
  }
};

} // namespace sel::buckets
