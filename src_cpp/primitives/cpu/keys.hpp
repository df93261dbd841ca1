// Sorting and selecting in a buffer of keys. Highway gets only integers, never a NaN.
#pragma once

#include "core/common.hpp"

#include <algorithm>
#include <cstring>
#include <hwy/contrib/sort/vqsort.h>

namespace sel {

template <class T> void sort_keys(T *keys, i64 count) {
  if constexpr (sizeof(T) == 1) {
    i64 counts[256] = {};
#pragma clang loop vectorize(disable)
    for (i64 i = 0; i < count; ++i) ++counts[keys[i]];
    for (int key = 0; key < 256; keys += counts[key++]) std::memset(keys, key, counts[key]);
  } else {
    hwy::VQSort(keys, count, hwy::SortAscending());
  }
}

// Puts the key of this rank in its place, with none greater before it and none less after it.
template <class T> void select_key(T *keys, i64 count, i64 rank) {
  if constexpr (sizeof(T) == 1) {
    sort_keys(keys, count);
  } else {
    hwy::VQSelect(keys, count, rank, hwy::SortAscending());
  }
}

// A key with its index, in a form that Highway sorts.
template <class E> struct Packing;

template <> struct Packing<u64> {
  static SEL_FN u64 pack(u64 key, i64 index) { return key << 32 | u64(index); }
  static SEL_FN u64 key(u64 entry) { return entry >> 32; }
  static SEL_FN i64 index(u64 entry) { return u32(entry); }
};

template <> struct Packing<hwy::uint128_t> {
  static SEL_FN hwy::uint128_t pack(u64 key, i64 index) { return {u64(index), key}; }
  static SEL_FN u64 key(const hwy::uint128_t &entry) { return entry.hi; }
  static SEL_FN i64 index(const hwy::uint128_t &entry) { return i64(entry.lo); }
};

} // namespace sel
