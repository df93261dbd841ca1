// The stable order of 64-bit keys, from sorts of 64-bit entries, which take half as long as those
// of 128 bits. The index takes the place of the key's last bits. Entries that then tie are sorted
// again, with those bits in place of the first.
#if defined(SEL_ADAPTIVE_SORT_COARSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_ADAPTIVE_SORT_COARSE_INL
#undef SEL_ADAPTIVE_SORT_COARSE_INL
#else
#define SEL_ADAPTIVE_SORT_COARSE_INL
#endif

#include "primitives/cpu/blocks-inl.hpp"
#include "primitives/cpu/keys.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

class CoarseEntries {
public:
  // The indices must fit in 32 bits. Keys are moved up, past the bits that `ends` share.
  CoarseEntries(i64 length, Ends<u64> ends)
      : bits_(bit_length(length - 1)), lift_(64 - bit_length(ends.span() | 1)), low_(ends.low) {}

  HWY_INLINE u64 index_mask() const { return (u64(1) << bits_) - 1; }

  // Whether entries hold whole keys, so that none has to be sorted again.
  bool are_exact() const { return lift_ >= bits_; }

  HWY_INLINE u64 operator()(u64 key, i64 index) const {
    return (lifted(key) & ~index_mask()) | index;
  }

  // Puts sorted entries in their keys' stable order. Those that tie must all be among them.
  void refine(const Row<u64> &row, u64 *entries, i64 count) const {
    constexpr int kBatch = 256;
    const u64 mask = index_mask();
    for (i64 begin = 0; !are_exact() && begin + 1 < count;) {
      // Ties are listed first, so that their elements are fetched side by side.
      const i64 stop = least(begin + kBatch, count - 1);
      i64 ties[kBatch];
      int found = 0;
      for (i64 i = begin; i < stop; ++i) {
        ties[found] = i;
        found += (entries[i] ^ entries[i + 1]) <= mask;
      }
      for (int t = 0; t < found; ++t) {
        __builtin_prefetch(row.data + row.stride(entries[ties[t]] & mask));
        __builtin_prefetch(row.data + row.stride(entries[ties[t] + 1] & mask));
      }
      for (int t = 0; t < found; ++t) {
        if (ties[t] >= begin) begin = ties[t] + refine_run(row, entries + ties[t], count - ties[t]);
      }
      begin = greatest(begin, stop);
    }
  }

private:
  HWY_INLINE u64 lifted(u64 key) const { return (key - low_) << lift_; }

  // Sorts the leading entries that tie, and returns their number.
  i64 refine_run(const Row<u64> &row, u64 *entries, i64 limit) const {
    const u64 mask = index_mask(), first = entries[0];
    i64 count = 0;
    for (; count < limit && (entries[count] ^ first) <= mask; ++count) {
      const u64 index = entries[count] & mask;
      entries[count] = (lifted(row.key(index)) & mask) << bits_ | index;
    }
    if (!std::is_sorted(entries, entries + count)) sort_keys(entries, count);
    return count;
  }

  int bits_;
  int lift_;
  u64 low_;
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
