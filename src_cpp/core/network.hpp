// Batcher's odd-even merge network, unrolled at compile time so that the items stay in registers.
// `order(a, b)` must leave the lesser in a and the greater in b.
#pragma once

#include "core/common.hpp"

#include <utility>

namespace sel {

// Merges the sorted halves of items[First .. First + Count), looking at every Gap-th.
template <int First, int Count, int Gap = 1, class T, class Order>
SEL_FN void merge_network(T *items, const Order &order) {
  if constexpr (2 * Gap < Count) {
    merge_network<First, Count, 2 * Gap>(items, order);
    merge_network<First + Gap, Count, 2 * Gap>(items, order);
#pragma unroll
    for (int i = First + Gap; i + Gap < First + Count; i += 2 * Gap)
      order(items[i], items[i + Gap]);
  } else {
    order(items[First], items[First + Gap]);
  }
}

// Count is a power of two.
template <int First, int Count, class T, class Order>
SEL_FN void sort_network(T *items, const Order &order) {
  if constexpr (Count > 1) {
    sort_network<First, Count / 2>(items, order);
    sort_network<First + Count / 2, Count / 2>(items, order);
    merge_network<First, Count>(items, order);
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
