// Arrays that are to stay in registers.
#pragma once

#include "core/common.hpp"

namespace sel {

// Calls step(0), step(1), ... Steps over an array in registers are counted by Unrolled.
template <class Count, class Step> SEL_FN void repeat(Count count, Step step) {
  for (int i = 0; i < count; ++i) step(i);
}

template <int N> struct Unrolled {};
template <int N, class Step> SEL_FN void repeat(Unrolled<N>, Step step) {
#pragma unroll
  for (int i = 0; i < N; ++i) step(i);
}

// `value` itself, but the compiler takes it to depend on `small`, which is in [0, 2^30). So what
// follows from it is worked out afresh, and not kept in registers from earlier or before a loop.
template <class T> SEL_FN T afresh(T value, u32 small) { return value + T(small >> 30); }

// items[index], as a tree of selects: indexing with a variable would move the array to memory.
template <int N, class T> SEL_FN T item_at(const T *items, int index) {
  if constexpr (N == 1) {
    return items[0];
  } else {
    constexpr int kHalf = std::bit_ceil(u32(N)) / 2;
    const T low = item_at<kHalf>(items, index), high = item_at<N - kHalf>(items + kHalf, index);
    return index & kHalf ? high : low;
  }
}

} // namespace sel
