// Batcher's networks, unrolled at compile time so that the items stay in registers.
// `order(a, b)` must leave the lesser in a and the greater in b.
#pragma once

#include "core/common.hpp"

namespace sel {

// Merges the sorted halves of items[First .. First + Count), looking at every Gap-th. Count is a
// power of two. The items from End on are imagined, and greater than all others.
template <int First, int Count, int Gap = 1, int End = First + Count, class T, class Order>
SEL_FN void merge_network(T *items, const Order &order) {
  if constexpr (2 * Gap < Count) {
    merge_network<First, Count, 2 * Gap, End>(items, order);
    merge_network<First + Gap, Count, 2 * Gap, End>(items, order);
#pragma unroll
    for (int i = First + Gap; i + Gap < least(First + Count, End); i += 2 * Gap)
      order(items[i], items[i + Gap]);
  } else if constexpr (First + Gap < End) {
    order(items[First], items[First + Gap]);
  }
}

template <int First, int Count, class T, class Order>
SEL_FN void sort_network(T *items, const Order &order) {
  if constexpr (Count > 1) {
    constexpr int kHalf = std::bit_ceil(u32(Count)) / 2;
    sort_network<First, kHalf>(items, order);
    sort_network<First + kHalf, Count - kHalf>(items, order);
    merge_network<First, 2 * kHalf, 1, First + Count>(items, order);
  }
}

// Sorts items that are bitonic: read round a circle, they rise once and fall once. Ordering each
// with the one opposite leaves two such halves, of which the first has all the lesser items.
template <int First, int Count, class T, class Order>
SEL_FN void sort_bitonic(T *items, const Order &order) {
  if constexpr (Count % 2 == 0) {
#pragma unroll
    for (int i = First; i < First + Count / 2; ++i) order(items[i], items[i + Count / 2]);
    sort_bitonic<First, Count / 2>(items, order);
    sort_bitonic<First + Count / 2, Count / 2>(items, order);
  } else {
    sort_network<First, Count>(items, order);
  }
}

struct OrderByLess {
  template <class T> SEL_FN void operator()(T &a, T &b) const {
    const T x = a, y = b;
    const bool swap = y < x;
    a = swap ? y : x;
    b = swap ? x : y;
  }
};

} // namespace sel
