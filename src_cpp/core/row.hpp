// One row of the input, read as keys.
#pragma once

#include "core/codec.hpp"
#include "core/layout.hpp"

namespace sel {

// Neighbouring elements that one instruction loads.
template <class K> constexpr int kPack = 16 / sizeof(K);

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
    const bool full = first + i64(N - 1) * spacing < length;
    const int real =
        full ? N : int((u32(greatest<i64>(length - first, 0)) + spacing - 1) / u32(spacing));
    const i64 distance = spacing * stride.step;
    if (full && stride.is_unit()) {
#pragma unroll
      for (int j = 0; j < N; ++j) keys[j] = (data + first)[j * spacing];
    } else if (!stride.wraps && distance == i32(distance)) {
      const K *start = data + first * stride.step;
#pragma unroll
      for (int j = 0; j < N; ++j) keys[j] = j < real ? start[i64(j) * i32(distance)] : K(0);
    } else {
      load_anywhere(keys, first, spacing, real);
    }
    codec.encode(keys, keys, std::integral_constant<int, N>{});
    if (!full) {
#pragma unroll
      for (int j = 0; j < N; ++j) keys[j] = j < real ? keys[j] : kMaxKey<K>;
    }
    return real;
  }

  // The same for whole packs, which start at first, first + spacing, ..., all multiples of kPack.
  // The stride must not wrap.
  template <int N> SEL_FN void load_packs(K (&keys)[N], i64 first, int spacing) const {
    struct alignas(16) Pack {
      K raws[kPack<K>];
    };
    const auto offset = [&](int j) { return j / kPack<K> * spacing + j % kPack<K>; };
    const int left = int(clamped<i64>(length - first, 0, offset(N - 1) + 1));
    const bool full = offset(N - 1) < left;
    const K *start = data + first * stride.step;
    if (full && stride.step == 1 && reinterpret_cast<std::uintptr_t>(start) % alignof(Pack) == 0) {
#pragma unroll
      for (int j = 0; j < N; j += kPack<K>) {
        const Pack pack = *reinterpret_cast<const Pack *>(start + offset(j));
#pragma unroll
        for (int i = 0; i < kPack<K>; ++i) keys[j + i] = pack.raws[i];
      }
    } else if (stride.step == 1) {
#pragma unroll
      for (int j = 0; j < N; ++j) keys[j] = offset(j) < left ? start[offset(j)] : K(0);
    } else {
#pragma unroll
      for (int j = 0; j < N; ++j)
        keys[j] = offset(j) < left ? start[offset(j) * stride.step] : K(0);
    }
    codec.encode(keys, keys, std::integral_constant<int, N>{});
    if (!full) {
#pragma unroll
      for (int j = 0; j < N; ++j) keys[j] = offset(j) < left ? keys[j] : kMaxKey<K>;
    }
  }

  // Unrolled, this would be most of a kernel's code and registers. Registers cannot be indexed,
  // so each turn of the loop shifts them along. The last turn must end at element N - 1, so unless
  // N is a whole number of turns, the first starts before element 0, and those places drop out.
  template <int N> SEL_FN void load_anywhere(K (&raws)[N], i64 first, int spacing, int real) const {
    constexpr int kTurn = least(N, 4);
    constexpr int kEarly = (kTurn - N % kTurn) % kTurn;
#pragma unroll
    for (int j = 0; j < N; ++j) raws[j] = 0;
#pragma unroll 1
    for (int done = -kEarly; done < N; done += kTurn) {
#pragma unroll
      for (int j = 0; j < N - kTurn; ++j) raws[j] = raws[j + kTurn];
#pragma unroll
      for (int j = 0; j < kTurn; ++j) {
        if ((j >= kEarly || done >= 0) && done + j < real)
          raws[N - kTurn + j] = data[stride.wrapped(first + (done + j) * spacing)];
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
