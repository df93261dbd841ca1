// The mode of sorted keys in registers.
#pragma once

#include "core/common.hpp"

namespace sel {

template <class K> struct KeyCount {
  K key;
  i64 count;
};

// The first of the longest runs among the first `valid` keys. Without any it is the first key.
template <class K, int N> SEL_FN KeyCount<K> commonest(const K (&keys)[N], int valid) {
  K mode = keys[0];
  int run = 1, most = 1;
#pragma unroll
  for (int i = 1; i < N; ++i) {
    const K key = keys[i];
    run = key == keys[i - 1] ? run + 1 : 1;
    const bool is_longer = (run > most) & (i < valid);
    mode = is_longer ? key : mode;
    most = is_longer ? run : most;
  }
  return {mode, least(most, valid)};
}

} // namespace sel
