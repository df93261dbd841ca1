// A tile's stable order, and a step on sets of its ranks.
#if defined(SEL_WINDOWS_SORTED_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_WINDOWS_SORTED_TILE_INL
#undef SEL_WINDOWS_SORTED_TILE_INL
#else
#define SEL_WINDOWS_SORTED_TILE_INL
#endif

#include "algorithms/windows/cpu/windows-inl.hpp"
#include "primitives/cpu/keys.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> struct SortedTile {
  K *raw;
  K *keys;
  u64 *order;    // for each rank, its position in the lower bits. Bytes need none
  i64 valid = 0; // the ranks from this one on are missing
  u64 position_mask = 0;

  // Sorts the first `count` elements of `raw`, and calls visit(position, rank) for each.
  template <class Visit>
  HWY_INLINE void for_each_rank(const Codec<K> &codec, u32 count, Visit visit) {
    encode(codec, count);
    if constexpr (sizeof(K) == 1) {
      const K *own = keys;
      u32 next[257] = {};
#pragma clang loop vectorize(disable)
      for (u32 i = 0; i < count; ++i) ++next[own[i] + 1];
      for (int key = 0; key < 256; ++key) next[key + 1] += next[key];
#pragma clang loop vectorize(disable)
      for (u32 i = 0; i < count; ++i) visit(i, next[own[i]]++);
    } else {
      sort(count);
      const SortedTile self = *this; // no store can alias a copy
#pragma clang loop vectorize(disable)
      for (u32 rank = 0; rank < count; ++rank) visit(u32(self.position(rank)), rank);
    }
  }

private:
  i64 position(i64 rank) const { return i64(order[rank] & position_mask); }

  HWY_NOINLINE void encode(const Codec<K> &codec, i64 count) {
    for (i64 first = 0; first < count; first += kHostBlock)
      codec.encode(raw + first, keys + first, int(least<i64>(kHostBlock, count - first)));
    valid = codec.can_be_missing() ? count_valid(keys, count) : count;
  }

  HWY_NOINLINE void sort(i64 count) {
    const u64 mask = position_mask = std::bit_ceil(u64(count)) - 1;
    const K *own = keys;
    u64 *entries = order;
    for (i64 i = 0; i < count; ++i) entries[i] = (u64(own[i]) << (64 - kBits<K>)&~mask) | i;
    sort_keys(entries, count);
    if constexpr (sizeof(K) == 8) sort_by_last_bits(count);
  }

  // The position took their place, so keys that differ only there are not in order yet.
  void sort_by_last_bits(i64 count) const {
    for (i64 first = 0, end; first < count; first = end) {
      for (end = first + 1; end < count && (order[end] ^ order[first]) <= position_mask;) ++end;
      if (end == first + 1) continue;
      for (i64 rank = first; rank < end; ++rank)
        order[rank] = u64(keys[never_gathered(position(rank))]) << 32 | position(rank);
      if (!std::is_sorted(order + first, order + end)) sort_keys(order + first, end - first);
    }
  }
};

// The place of the set bit that has `skipped` others below it.
HWY_INLINE int nth_bit(u64 bits, i64 skipped) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return __builtin_ctzll(_pdep_u64(u64(1) << skipped, bits));
#else
  for (; skipped > 0; --skipped) bits &= bits - 1;
  return __builtin_ctzll(bits);
#endif
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
