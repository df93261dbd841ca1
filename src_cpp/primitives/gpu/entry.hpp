// A key with its index. No two are equal, so any sort of them is a stable sort of the keys.
#pragma once

#include "core/common.hpp"

namespace sel {

// The key in the upper half of a word.
template <class K, class Word> struct PackedEntry {
  static constexpr int kHalf = kBits<Word> / 2;

  Word packed;

  static SEL_FN PackedEntry of(K key, u32 index) { return {Word(key) << kHalf | index}; }
  static SEL_FN PackedEntry last() { return {kMaxKey<Word>}; }
  SEL_FN K key() const { return K(packed >> kHalf); }
  SEL_FN u32 index() const { return u32(packed & kMaxKey<Word> >> kHalf); }
  template <class Map> SEL_DEVICE PackedEntry with_words(Map map) const { return {map(packed)}; }
  SEL_FN bool operator<(PackedEntry other) const { return packed < other.packed; }
};

struct alignas(16) WideEntry {
  u64 wide_key;
  u32 position;

  static SEL_FN WideEntry of(u64 key, u32 index) { return {key, index}; }
  static SEL_FN WideEntry last() { return {~u64(0), ~u32(0)}; }
  SEL_FN u64 key() const { return wide_key; }
  SEL_FN u32 index() const { return position; }
  template <class Map> SEL_DEVICE WideEntry with_words(Map map) const {
    return {map(wide_key), map(position)};
  }
  SEL_FN bool operator<(WideEntry other) const {
    return (wide_key < other.wide_key) |
           ((wide_key == other.wide_key) & (position < other.position));
  }
};

template <class K> using Entry = std::conditional_t<sizeof(K) == 8, WideEntry, PackedEntry<K, u64>>;

// A WideEntry in 12 bytes, for where memory counts for more than aligned loads.
struct ThreeWordEntry {
  u32 low, high, position;

  static SEL_FN ThreeWordEntry of(u64 key, u32 index) { return {u32(key), u32(key >> 32), index}; }
  static SEL_FN ThreeWordEntry last() { return of(~u64(0), ~u32(0)); }
  SEL_FN u64 key() const { return u64(high) << 32 | low; }
  SEL_FN u32 index() const { return position; }
  SEL_FN bool operator<(ThreeWordEntry other) const {
    return WideEntry{key(), position} < WideEntry{other.key(), other.position};
  }
};

template <class K>
using TightEntry = std::conditional_t<sizeof(K) == 8, ThreeWordEntry, PackedEntry<K, u64>>;

// Stands in for an entry where no index is wanted. Equal ones cannot be told apart.
template <class K> struct BareKey {
  K bits;

  static SEL_FN BareKey of(K key, u32) { return {key}; }
  static SEL_FN BareKey last() { return {kMaxKey<K>}; }
  SEL_FN K key() const { return bits; }
  SEL_FN bool operator<(BareKey other) const { return bits < other.bits; }
};

template <class E> constexpr bool kIndexed = requires(E entry) { entry.index(); };

// For rows up to this length. It is twice as wide as its key, and at least 32 bits.
constexpr i64 kShortEntryLength = 0xffff;
template <class K>
using ShortEntry = std::conditional_t<sizeof(K) <= 2, PackedEntry<K, u32>, Entry<K>>;

// A 64-bit key whose last bits give way to its place in a row that fits on chip. It halves the
// work of a WideEntry, but keys that differ only in those bits need a second sort.
struct CoarseEntry {
  static constexpr int kIndexBits = 12;
  static constexpr u64 kIndexMask = (1 << kIndexBits) - 1;

  u64 packed;

  static SEL_FN CoarseEntry of(u64 key, u32 index) { return {(key & ~kIndexMask) | index}; }
  static SEL_FN CoarseEntry last() { return {~u64(0)}; }
  SEL_FN u64 key() const { return packed & ~kIndexMask; }
  SEL_FN u32 index() const { return u32(packed & kIndexMask); }
  SEL_FN bool operator<(CoarseEntry other) const { return packed < other.packed; }

  // For the second sort, given the whole key and the number of lesser coarse keys.
  SEL_FN CoarseEntry refined(u64 whole, u32 lesser) const {
    return {(u64(lesser) << kIndexBits | (whole & kIndexMask)) << kIndexBits | index()};
  }
};

} // namespace sel
