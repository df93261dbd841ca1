// One row of the input, read as keys.
#pragma once

#include "core/codec.hpp"
#include "core/layout.hpp"
#include "core/policy.hpp"

namespace sel {

// Neighbouring elements that one instruction loads.
template <class K> constexpr int kPack = 16 / sizeof(K);

// So many of them, or fewer.
template <class K, int Width> struct Pack {
  static constexpr int kAlignment =
      clamped<int>(kPolicy.pack_alignment, sizeof(K), Width * sizeof(K));

  alignas(kAlignment) K raws[Width];

  static SEL_FN bool is_aligned(const K *at) {
    return kAlignment == sizeof(K) || reinterpret_cast<std::uintptr_t>(at) % kAlignment == 0;
  }

  static SEL_FN void load(const K *at, K *to) {
    const Pack pack = *reinterpret_cast<const Pack *>(at);
#pragma unroll
    for (int i = 0; i < Width; ++i) to[i] = pack.raws[i];
  }
};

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
    const bool whole_packs = full && stride.is_unit() && Pack<K, Width>::is_aligned(data + start);
    // Where load_strided has no conditions, single elements gain nothing from a way of their own.
    if (whole_packs && (Width > 1 || kPolicy.skips_loads)) {
#pragma unroll
      for (int j = 0; j < N; j += Width)
        Pack<K, Width>::load(data + first + j / Width * spacing, keys + j);
    } else if (!stride.wraps && distance == i32(distance)) {
      load_strided<Width>(keys, first, i32(distance), real);
    } else {
      load_anywhere<Width>(keys, first, spacing, real);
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

  // `distance` is from one pack to the next. Past the end, it loads nothing or the same again.
  template <int Width, int N>
  SEL_FN void load_strided(K (&raws)[N], i64 first, i32 distance, int real) const {
    const i32 step = i32(stride.step);
    if constexpr (kPolicy.skips_loads) {
      const K *start = data + first * step;
#pragma unroll
      for (int j = 0; j < N; ++j)
        raws[j] = j < real ? start[i64(j / Width) * distance + i64(j % Width) * step] : K(0);
    } else {
      const K *at = data + (real > 0 ? first : 0) * step;
#pragma unroll
      for (int j = 0; j < N; ++j) {
        if (j > 0) at += j >= real ? 0 : j % Width ? step : distance - (Width - 1) * step;
        raws[j] = *at;
      }
    }
  }

  // Unrolled, this would be most of a kernel's code and registers. Registers cannot be indexed,
  // so each turn of the loop offers its few elements to every place.
  template <int Width, int N>
  SEL_FN void load_anywhere(K (&raws)[N], i64 first, int spacing, int real) const {
    constexpr int kTurn = least(N, 4);
#pragma unroll
    for (int j = 0; j < N; ++j) raws[j] = 0;
#pragma unroll 1
    for (int done = 0; done < N; done += kTurn) {
      K fresh[kTurn];
#pragma unroll
      for (int i = 0; i < kTurn; ++i) {
        const u32 j = done + i;
        const i64 index = first + int(j / Width * spacing + j % Width);
        if constexpr (kPolicy.skips_loads) {
          fresh[i] = int(j) < real ? data[stride.wrapped(index)] : K(0);
        } else {
          fresh[i] = data[stride.wrapped(int(j) < real ? index : 0)];
        }
      }
#pragma unroll
      for (int j = 0; j < N; ++j) {
        const K kept = raws[j], offered = fresh[j % kTurn];
        raws[j] = j / kTurn * kTurn == done ? offered : kept;
      }
    }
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
