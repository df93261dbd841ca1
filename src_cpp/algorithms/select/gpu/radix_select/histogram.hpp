// The step of radix select: a group counts the keys of a range into bins, and finds the bin that
// holds a rank.
#pragma once

#include "primitives/gpu/histogram.hpp"
#include "primitives/gpu/portion.hpp"
#include "primitives/sampling.hpp"

namespace sel::radix_select {

// Copies of a count for each byte, so that few lanes of a sub-group meet in one bank of memory.
struct ByteCounts {
  static constexpr int kCopies = 16;

  u32 counts[256 * kCopies];
};

struct RadixHistogram {
  static constexpr int kShare = kSelectBins / kGroup;

  alignas(16) u32 bins[kSelectBins + 1]; // the last counts the keys that are not kMaxKey
  u64 sums[kSubGroups];
  Bin<i64> found;
  u64 few[kSubGroup]; // see `list`

  template <class G> SEL_DEVICE void clear(G &g) {
    g.barrier();
    clear_bins(g, bins, kSelectBins + 1);
    g.barrier();
  }

  // Counts every `parts`-th tile of the row. Padding may swell the bin of kMaxKey.
  template <class G, class K>
  SEL_DEVICE void count(G &g, const Row<K> &row, const KeyRange &range, i64 part, i64 parts) {
    clear(g);
    const K low = K(range.low), span = K(range.high - range.low);
    const int shift = range.shift(kSelectDigit);
    u32 valid = 0;
    for_each_portion(row, part, parts, g.id(), [&](const Portion<K> &own, i64) SEL_INLINED {
#pragma unroll
      for (const K key : own.keys) {
        const K distance = K(key - low);
        if (distance <= span) g.local_add(&bins[distance >> shift], 1);
        valid += key != kMaxKey<K>;
      }
    });
    valid = g.sum(valid);
    if (g.lane() == 0) g.local_add(&bins[kSelectBins], valid);
    g.barrier();
  }

  // The same for bytes, whose one pass has a bin for every key. It counts their bits as they are,
  // in several copies, and makes keys of the 256 bins instead of the elements.
  template <class G>
  SEL_DEVICE void count_bytes(G &g, ByteCounts &copies, const Row<u8> &row, const KeyRange &range,
                              i64 part, i64 parts) {
    static_assert(kGroup == 256);
    constexpr int kCopies = ByteCounts::kCopies;
    for (int copy = 0; copy < kCopies; ++copy) copies.counts[copy * kGroup + g.id()] = 0;
    clear(g);
    const Row<u8> bytes{row.data, row.length, row.stride, {}};
    u32 *const own_copy = copies.counts + g.id() % kCopies;
    u32 padding = 0;
    for_each_portion(bytes, part, parts, g.id(), [&](const Portion<u8> &own, i64) SEL_INLINED {
#pragma unroll
      for (const u8 byte : own.keys) g.local_add(own_copy + byte * kCopies, 1);
      padding += kScanItems<u8> - least(own.count, kScanItems<u8>);
    });
    g.local_add(own_copy + kMaxKey<u8> * kCopies, 0 - padding);
    g.barrier();
    u32 count = 0;
    for (int copy = 0; copy < kCopies; ++copy)
      count += copies.counts[g.id() * kCopies + (copy + g.id()) % kCopies];
    const u8 key = row.codec.encode(u8(g.id()));
    if (key >= range.low && key <= range.high) g.local_add(&bins[key - range.low], count);
    const u32 valid = g.sum(key == kMaxKey<u8> ? 0 : count);
    if (g.lane() == 0) g.local_add(&bins[kSelectBins], valid);
    g.barrier();
  }

  // For a range that holds no more keys than a sub-group has lanes, padding included.
  // If the row has changed since it was counted, there may be any number.
  template <class G, class K> SEL_DEVICE void list(G &g, const Row<K> &row, const KeyRange &range) {
    g.barrier();
    if (g.id() == 0) bins[0] = 0;
    g.barrier();
    const K low = K(range.low), span = K(range.high - range.low);
    for_each_portion(row, 0, 1, g.id(), [&](const Portion<K> &own, i64) SEL_INLINED {
#pragma unroll
      for (const K key : own.keys) {
        if (K(key - low) <= span) few[g.local_add(&bins[0], 1) % kSubGroup] = key;
      }
    });
    g.barrier();
  }

  // The listed key of this rank, with the ties before it.
  template <class G> SEL_DEVICE KeyRange settle(G &g, i64 rank) const {
    const u32 count = least<u32>(bins[0], kSubGroup);
    const u64 own = few[least<u32>(g.lane(), count - 1)];
    u32 less = 0, equal = 0;
    for (u32 i = 0; i < count; ++i) less += few[i] < own, equal += few[i] == own;
    const int lane = lowest_bit(g.ballot(u32(rank) - less < equal)) % kSubGroup;
    return {few[lane], few[lane], rank - g.shuffle(less, lane)};
  }

  // `count_of(b)` gives bin b of kSelectBins, whose sum fits in their type. It exceeds `rank`
  // unless the row has changed, and then the first bin stands in. All items get the result.
  // An item asks for `InFlight` bins at a time.
  template <int InFlight = kShare, class G, class Counts>
  SEL_DEVICE Bin<i64> find(G &g, i64 rank, Counts count_of) {
    using Count = decltype(count_of(0));
    const ItemBins<Count> own = scan_bins<InFlight>(g, kShare, count_of, sums);
    if (own.hold(Count(rank))) {
      const Bin<Count> bin = own.find(Count(rank), count_of);
      found = {bin.index, i64(bin.before), i64(bin.count)};
    } else if (g.id() == kGroup - 1 && Count(rank) >= own.before + own.sum) {
      found = {0, rank, 0};
    }
    g.barrier();
    return found;
  }

  template <class G> SEL_DEVICE Bin<i64> find(G &g, i64 rank) {
    return find(g, rank, [this](int b) { return bins[b]; });
  }
};

} // namespace sel::radix_select
