// One row of the input, read as keys.
#pragma once

#include "core/codec.hpp"
#include "core/layout.hpp"

namespace sel {

template <class K> struct Row {
  const K *data;
  i64 length;
  Stride stride;
  Codec<K> codec;

  static SEL_FN Row of_keys(const K *keys, i64 length) { return {keys, length, {}, {}}; }

  SEL_FN K raw(i64 i) const { return data[stride(i)]; }
  SEL_FN K key(i64 i) const { return codec.encode(raw(i)); }

  // The bits of element i, whose key is known: memory is read only if the key has lost them.
  SEL_FN K bits(K key, i64 i) const { return codec.is_shared(key) ? raw(i) : codec.decode(key); }

  // Loads elements first, first + spacing, ... Places past the end get kMaxKey; as they come last
  // in a stable order, they disturb no rank. Returns the number of real elements.
  template <int N> SEL_FN int load(K (&keys)[N], i64 first, int spacing) const {
    const std::integral_constant<int, N> all;
    if (!stride.wraps && first + i64(N - 1) * spacing < length) {
      if (stride.step == 1) {
#pragma unroll
        for (int j = 0; j < N; ++j) keys[j] = (data + first)[j * spacing];
      } else {
#pragma unroll
        for (int j = 0; j < N; ++j) keys[j] = (data + first * stride.step)[j * (spacing * stride.step)];
      }
      codec.encode(keys, keys, all);
      return N;
    }
    const int left = int(clamped<i64>(length - first, 0, N * spacing));
    if (stride.wraps) {
#pragma unroll
      for (int j = 0; j < N; ++j) {
        keys[j] = j * spacing < left ? data[stride.wrapped(first + j * spacing)] : K(0);
      }
    } else {
#pragma unroll
      for (int j = 0; j < N; ++j) {
        keys[j] = j * spacing < left ? data[first * stride.step + j * (spacing * stride.step)] : K(0);
      }
    }
    codec.encode(keys, keys, all);
#pragma unroll
    for (int j = 0; j < N; ++j) keys[j] = j * spacing < left ? keys[j] : kMaxKey<K>;
    return (left + spacing - 1) / spacing;
  }

  // The index of the element with this key that has `tie` such elements before it.
  SEL_FN i64 find(K wanted, i64 tie) const {
    i64 i = 0;
    while (i + 1 < length && (key(i) != wanted || tie-- > 0)) ++i;
    return i;
  }
};

template <class K> struct Input {
  const K *data;
  Rows rows;
  Codec<K> codec;

  SEL_FN Row<K> row(Origin at) const { return {data + at.in, rows.length, rows.stride, codec}; }
  SEL_FN Row<K> row(i64 index) const { return row(rows.origin(index)); }
};

// The results of an ordering or a pick: raw values, indices, or both.
template <class K> struct Output {
  K *values;
  Indices indices;

  SEL_FN void store(i64 at, const Row<K> &row, K key, i64 index) const {
    if (values) values[at] = row.bits(key, index);
    if (indices) indices.set(at, index);
  }
};

} // namespace sel
