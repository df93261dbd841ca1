// A search is the hunt for one rank of one row. Member s of a row has search s, and an interpolated
// target has two, for the ranks on either side of it.
#pragma once

#include "core/common.hpp"

namespace sel::buckets {

// The keys low..high hold the wanted element, which has `rank` elements of that range before it.
// Two searches of a row have the same range, or ranges that do not overlap.
template <class K, class Rank = u32> struct BucketSearch {
  K low;
  K high;
  Rank rank;

  SEL_FN bool is_open() const { return low < high; }

  SEL_FN void finish(const K *keys, u32 count) {
    finish(keys, count, [](u32) { return u32(1); });
  }

  // Settles it, given all keys of its range, where keys[i] stands for mass_of(i) elements. Each
  // step halves the range, and then shrinks it to the keys that are in it.
  template <class MassOf> SEL_FN void finish(const K *keys, u32 count, MassOf mass_of) {
    using Mass = decltype(mass_of(0));
    low = kMaxKey<K>, high = 0;
    for (u32 i = 0; i < count; ++i) low = least(low, keys[i]), high = greatest(high, keys[i]);
    Mass below = 0;
    while (low < high) {
      const K middle = K(low + K(high - low) / 2);
      // Keys on the other side wrap round to great distances.
      K down = kMaxKey<K>, up = kMaxKey<K>;
      Mass up_to = 0;
#pragma unroll 4
      for (u32 i = 0; i < count; ++i) {
        const K distance = K(middle - keys[i]);
        const Mass mass = mass_of(i);
        up_to += keys[i] <= middle ? mass : 0;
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
