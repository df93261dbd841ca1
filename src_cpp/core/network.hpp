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

// A key with its index. No two are equal, so any sort of them is a stable sort of the keys.
template <class K> struct Entry {
  u64 packed;

  static SEL_FN Entry of(K key, u32 index) { return {u64(key) << 32 | index}; }
  static SEL_FN Entry last() { return {~u64(0)}; }
  SEL_FN K key() const { return K(packed >> 32); }
  SEL_FN u32 index() const { return u32(packed); }
  SEL_FN bool operator<(Entry other) const { return packed < other.packed; }
};

template <> struct alignas(16) Entry<u64> {
  u64 wide_key;
  u32 position;

  static SEL_FN Entry of(u64 key, u32 index) { return {key, index}; }
  static SEL_FN Entry last() { return {~u64(0), ~u32(0)}; }
  SEL_FN u64 key() const { return wide_key; }
  SEL_FN u32 index() const { return position; }
  SEL_FN bool operator<(Entry other) const {
    return (wide_key < other.wide_key) |
           ((wide_key == other.wide_key) & (position < other.position));
  }
};

} // namespace sel
