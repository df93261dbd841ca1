// Networks over short runs of keys in registers. T is a key, or a vector with the keys of
// neighbouring windows. The compiler drops every step whose result is not used.
#pragma once

#include "core/registers.hpp"
#include "primitives/sorting_network.hpp"

namespace sel {

template <class T, int N> struct SortedRun {
  T keys[N]; // ascending

  // `Count` of them, from `First` on and `Step` apart.
  template <int First, int Count, int Step = 1> SEL_FN SortedRun<T, Count> part() const {
    SortedRun<T, Count> found;
#pragma unroll
    for (int i = 0; i < Count; ++i) found.keys[i] = keys[First + i * Step];
    return found;
  }
};

// Batcher's odd-even merge, for any two lengths.
template <class T, int A, int B, class Order>
SEL_FN SortedRun<T, A + B> merged(const SortedRun<T, A> &a, const SortedRun<T, B> &b,
                                  const Order &order) {
  SortedRun<T, A + B> all;
  if constexpr (B > A) {
    return merged(b, a, order);
  } else if constexpr (A == 1) {
    all.keys[0] = a.keys[0];
    all.keys[1] = b.keys[0];
    order(all.keys[0], all.keys[1]);
  } else {
    constexpr int kOdd = A / 2 + B / 2, kEven = A + B - kOdd;
    const SortedRun<T, kEven> even =
        merged(a.template part<0, (A + 1) / 2, 2>(), b.template part<0, (B + 1) / 2, 2>(), order);
    SortedRun<T, kOdd> odd;
    if constexpr (B == 1) {
      odd = a.template part<1, A / 2, 2>();
    } else {
      odd = merged(a.template part<1, A / 2, 2>(), b.template part<1, B / 2, 2>(), order);
    }
#pragma unroll
    for (int i = 0; i < kEven; ++i) all.keys[least(2 * i, A + B - 1)] = even.keys[i];
#pragma unroll
    for (int i = 0; i < kOdd; ++i) all.keys[2 * i + 1] = odd.keys[i];
#pragma unroll
    for (int i = 1; i + 1 < A + B; i += 2) order(all.keys[i], all.keys[i + 1]);
  }
  return all;
}

// A window's keys, as two halves that are each sorted.
template <class T, int N> struct SortedHalves {
  static constexpr int kFirst = N - N / 2;

  SortedRun<T, kFirst> first;
  SortedRun<T, N / 2> second;

  // read(i, key) sets key i.
  template <class Read, class Order> SEL_FN SortedHalves(Read read, const Order &order) {
#pragma unroll
    for (int i = 0; i < kFirst; ++i) read(i, first.keys[i]);
    sort_network<0, kFirst>(first.keys, order);
#pragma unroll
    for (int i = kFirst; i < N; ++i) read(i, second.keys[i - kFirst]);
    sort_network<0, N / 2>(second.keys, order);
  }

  // The key of rank N / 2, for an even N. The greater of each key and its mirror image in the other
  // half are the upper half of all keys, so it is the least of those.
  template <class Order> SEL_FN SortedRun<T, 1> middle(const Order &order) {
#pragma unroll
    for (int i = 0; i < N / 2; ++i) order(first.keys[N / 2 - 1 - i], second.keys[i]);
#pragma unroll
    for (int i = 1; i < N / 2; ++i) order(second.keys[0], second.keys[i]);
    return second.template part<0, 1>();
  }
};

} // namespace sel
