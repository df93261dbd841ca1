// A row as blocks of keys, and steps over such a block.
//
// Highway compiles a -inl.hpp file once for each instruction set, so its guard toggles.
#if defined(SEL_PRIMITIVES_BLOCKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_PRIMITIVES_BLOCKS_INL
#undef SEL_PRIMITIVES_BLOCKS_INL
#else
#define SEL_PRIMITIVES_BLOCKS_INL
#endif

#include "core/row.hpp"
#include "core/sizes.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class K> using Tag = hn::ScalableTag<K>;

// For the networks of primitives/sorting_network.hpp, with a row in each lane.
struct OrderVectors {
  template <class Vector> void operator()(Vector &a, Vector &b) const {
    const Vector lesser = hn::Min(a, b);
    b = hn::Max(a, b);
    a = lesser;
  }
};

template <int kLocality = 3, class K> HWY_INLINE void prefetch(const K *first, i64 count) {
  for (i64 i = 0; i < count; i += 64 / sizeof(K)) __builtin_prefetch(first + i, 0, kLocality);
}

template <class K> HWY_INLINE void read_keys(const Row<K> &row, i64 first, int count, K *keys) {
  if (row.stride.is_unit()) return row.codec.encode(row.data + first, keys, count);
  const Row<K> own = row;
  for (int i = 0; i < count; ++i) keys[i] = own.raw(first + i);
  row.codec.encode(keys, keys, count);
}

// The keys of a whole row.
template <class K> HWY_INLINE void read_row(const Row<K> &row, K *keys) {
  for (i64 first = 0; first < row.length; first += kHostBlock) {
    const int count = int(least<i64>(kHostBlock, row.length - first));
    if (row.stride.is_unit()) prefetch(row.data + first + kHostBlock, count);
    read_keys(row, first, count, keys + first);
  }
}

// Past `count`, the block is padded with kMaxKey to a multiple of 64. It is not inlined, since its
// loops for each codec would be most of the module.
template <class K>
HWY_NOINLINE void read_block(const Row<K> &row, i64 first, int count, K *HWY_RESTRICT keys) {
  constexpr int kPiece = 256 / sizeof(K);
  if (count == kHostBlock && row.stride.is_unit()) {
    // The hardware's prefetcher idles while a block is worked on, so ask for the next ones.
    for (int i = 0; i < kHostBlock; i += kPiece) {
      prefetch(row.data + first + i + 2 * kHostBlock, kPiece);
      row.codec.encode(row.data + first + i, keys + i, std::integral_constant<int, kPiece>{});
    }
  } else {
    read_keys(row, first, count, keys);
    std::fill(keys + count, keys + round_up(count, 64), kMaxKey<K>);
  }
}

// Calls visit(keys, first, count) for each block of [begin, end), until it returns false.
template <class K, class Visit>
HWY_INLINE void for_each_block(const Row<K> &row, i64 begin, i64 end, Visit visit) {
  alignas(64) K keys[kHostBlock];
  for (i64 first = begin; first < end; first += kHostBlock) {
    const int count = int(least<i64>(kHostBlock, end - first));
    read_block(row, first, count, keys);
    if (!visit(keys, first, count)) return;
  }
}

// Counts in the keys' own width, so that the loop stays at full vector width.
template <class K, class Test> HWY_INLINE i64 count_if(const K *keys, i64 count, Test test) {
  constexpr i64 kSpan = sizeof(K) == 1 ? 128 : 32768;
  i64 total = 0;
  for (i64 first = 0; first < count; first += kSpan) {
    K part = 0;
    for (i64 i = first; i < least(first + kSpan, count); ++i) part += test(keys[i]);
    total += part;
  }
  return total;
}

template <class K> i64 count_valid(const K *keys, i64 count) {
  return count_if(keys, count, [](K key) { return key != kMaxKey<K>; });
}

template <class K> HWY_INLINE K least_of(const K *keys, i64 count) {
  K result = kMaxKey<K>;
  for (i64 i = 0; i < count; ++i) result = least(result, keys[i]);
  return result;
}

// The least and the greatest of some keys.
template <class K> struct Ends {
  K low = kMaxKey<K>;
  K high = 0;

  K span() const { return high - low; }

  HWY_INLINE Ends with(const K *keys, i64 count) const {
    K lowest = low, highest = high;
    for (i64 i = 0; i < count; ++i) {
      lowest = least(lowest, keys[i]);
      highest = greatest(highest, keys[i]);
    }
    return {lowest, highest};
  }

  // The same, but for kMaxKey.
  HWY_INLINE Ends with_valid(const K *keys, i64 count) const {
    K lowest = low, beyond = 0;
    for (i64 i = 0; i < count; ++i) {
      lowest = least(lowest, keys[i]);
      beyond = greatest(beyond, K(keys[i] + 1)); // kMaxKey wraps round, and drops out
    }
    return {lowest, beyond == 0 ? high : greatest(high, K(beyond - 1))};
  }
};

template <class K> Ends<K> ends_of(const Row<K> &row, i64 begin, i64 end) {
  Ends<K> ends;
  for_each_block(row, begin, end, [&](const K *keys, i64, int count) {
    ends = ends.with(keys, count);
    return true;
  });
  return ends;
}

// The place of the key that has `tie` equal ones before it. The block has it, and is padded.
template <class K> HWY_INLINE int place_of(const K *keys, K key, i64 tie) {
  const Tag<K> d;
  for (int i = 0;; i += hn::Lanes(d)) {
    for (u64 hits = hn::BitsFromMask(d, hn::Eq(hn::Load(d, keys + i), hn::Set(d, key))); hits;
         hits &= hits - 1) {
      if (tie-- == 0) return i + __builtin_ctzll(hits);
    }
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
