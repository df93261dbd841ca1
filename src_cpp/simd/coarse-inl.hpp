// The stable order of 64-bit keys, from sorts of 64-bit entries, which take half as long as those
// of 128 bits. The index takes the place of the key's last bits. Entries that then tie are sorted
// again, with those bits in place of the first.
#if defined(SEL_SIMD_COARSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_SIMD_COARSE_INL
#undef SEL_SIMD_COARSE_INL
#else
#define SEL_SIMD_COARSE_INL
#endif

#include "simd/blocks-inl.hpp"
#include "simd/keys.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Leaves the row's indices in `entries`, in stable order. They must fit in 32 bits.
template <class K> void order_coarsely(const Row<K> &row, u64 *entries) {
  const i64 length = row.length;
  const int bits = bit_length(length - 1);
  const u64 mask = (u64(1) << bits) - 1;
  for_each_block(row, 0, length, [&](const K *keys, i64 first, int count) {
    for (int i = 0; i < count; ++i) entries[first + i] = (keys[i] & ~mask) | (first + i);
    return true;
  });
  sort_keys(entries, length);
  for (i64 begin = 0, end; begin < length; begin = end) {
    for (end = begin + 1; end < length && (entries[end] ^ entries[begin]) <= mask;) ++end;
    if (end - begin == 1) continue;
    for (i64 i = begin; i < end; ++i)
      entries[i] = (row.key(entries[i] & mask) & mask) << bits | (entries[i] & mask);
    if (!std::is_sorted(entries + begin, entries + end)) sort_keys(entries + begin, end - begin);
  }
  for (i64 i = 0; i < length; ++i) entries[i] &= mask;
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
