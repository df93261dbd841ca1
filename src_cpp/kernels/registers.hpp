// Arrays that are to stay in registers.
#pragma once

#include "core/common.hpp"

namespace sel {

// items[index], as a tree of selects: indexing with a variable would move the array to memory.
template <int N, class T> SEL_FN T item_at(const T *items, int index) {
  if constexpr (N == 1) {
    return items[0];
  } else {
    const T low = item_at<N / 2>(items, index), high = item_at<N / 2>(items + N / 2, index);
    return index & N / 2 ? high : low;
  }
}

} // namespace sel
