// One row of the input, read as keys.
#pragma once

#include "core/codec.hpp"
#include "core/loads.hpp"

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

  // One member's share of a tile of N * members elements, which begins at `start`. The members take
  // packs of `Width` neighbours in turn. Places past the end get kMaxKey; as they come last in a
  // stable order, they disturb no rank. Returns the number of real elements.
  template <int Width = 1, int N>
  SEL_FN int load(K (&keys)[N], i64 start, int member = 0, int members = 1) const {
    // All members go the same way, so that none waits for another's loads.
    const bool full = start + i64(N) * members <= length;
    const i64 first = start + member * Width;
    const int spacing = members * Width;
    const int real = full ? N : count_within<Width>(greatest<i64>(length - first, 0), spacing);
    const i64 distance = spacing * stride.step;
    const bool packs = stride.is_unit() && Pack<K, Width>::is_aligned(data + start);
    // Where Loads::strided has no conditions, single elements gain nothing from a way of their own.
    if (packs && full && (Width > 1 || kPolicy.skips_loads)) {
#pragma unroll
      for (int j = 0; j < N; j += Width)
        Pack<K, Width>::load(data + first + j / Width * spacing, keys + j);
    } else if (packs && Width > 1 && kPolicy.skips_loads && length % Width == 0 &&
               start % Width == 0) {
#pragma unroll
      for (int j = 0; j < N; j += Width) // past the end it loads the row's last pack again
        Pack<K, Width>::load(data + least(first + j / Width * spacing, length - Width), keys + j);
    } else if (!stride.wraps && distance == i32(distance)) {
      Loads::strided(keys, data, i32(stride.step), i32(distance),
                     Places<Width>{first, spacing, real});
    } else {
      Loads::anywhere(keys, data, stride, Places<Width>{first, spacing, real});
    }
    codec.encode(keys, keys, Unrolled<N>{});
    if (!full) {
#pragma unroll
      for (int j = 0; j < N; ++j) keys[j] = j < real ? keys[j] : kMaxKey<K>;
    }
    return real;
  }

  // How many of a member's elements lie less than `left` past its first.
  template <int Width> static SEL_FN int count_within(u32 left, u32 spacing) {
    if constexpr (Width == 1) return int((left + spacing - 1) / spacing);
    return int(left / spacing * Width + least<u32>(left % spacing, Width));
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
