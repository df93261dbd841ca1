// A group sorts a few thousand entries in local memory, with work in proportion to their number.
//
// It spreads them over bins between the least and the greatest key, about two to a bin, and stores
// them bin after bin. Each entry is then near its place, so sorting short blocks finishes the job.
//
// If some bin is too deep for that, the entries are spread again. Each bin of the first try is
// divided in proportion to its count: by key, which suits skewed data, and then by index, which
// suits ties. What is still out of order after that gets a merge sort.
#pragma once

#include "primitives/gpu/entry.hpp"
#include "primitives/gpu/key_scaling.hpp"
#include "primitives/gpu/merge_tile.hpp"
#include "primitives/gpu/share.hpp"

namespace sel {

// In local memory. E is a BareKey or an entry with an index.
template <class E, int N> class BinSort {
public:
  static constexpr int kCapacity = N * kGroup;

  using Tile = MergeTile<E, N, true>;

  union {
    Tile tile;
    u32 words[kCapacity]; // the caller may use them until it calls `sort`
  };

  // Sorts the first `count` slots of a Share, of at least one, into `tile`. The padding must be
  // copies of real entries. It ends with a barrier.
  template <class G> SEL_DEVICE void sort(G &g, const E (&entries)[N], int count) {
    const auto share = Share<N>::of(g, count);
    clear_bins(g);
    const EntryBounds bounds = bounds_of(g, entries, share);
    if (!kIndexed<E> && bounds.low == bounds.high) {
      for (int slot = g.id(); slot < count; slot += kGroup) tile[slot] = E::of(bounds.low, 0);
      g.barrier();
      return;
    }

    const BinMap map(bounds);
    Try attempt = Try::linear;
    int deepest = 0;
    for (;; attempt = Try(int(attempt) + 1)) {
      with_bins(entries, share, map.afresh(deepest), attempt,
                [&](int, u32 bin) SEL_INLINED { g.local_add(&bins_[bin], 1); });
      g.barrier();
      deepest = scan(g, attempt == Try::linear);
      g.barrier();
      if (map.separates_keys || deepest <= kDeepest || attempt == kLastTry) break;
      g = g.afresh(deepest);
      clear_bins(g);
      g.barrier();
    }
    u32 slots[Share<N>::kTurn];
    with_bins(
        entries, share, map.afresh(deepest), attempt,
        [&](int j, u32 bin) SEL_INLINED { slots[j % share.kTurn] = g.local_add(&bins_[bin], 1); },
        [&](int j) SEL_INLINED { tile[slots[j % share.kTurn]] = entries[j]; });
    g.barrier();
    if (map.separates_keys) return;

    g = g.afresh(deepest);
    const bool is_sure = deepest <= kDeepest && attempt != Try::by_index;
    sort_blocks(g, count, is_sure ? deepest : kDeepest);
    if (!is_sure && is_misordered(g, count)) {
      tile.sort(g, count);
      g.barrier();
    }
  }

private:
  using K = decltype(E{}.key());

  static constexpr int kBins = std::bit_ceil(u32(kCapacity)) / 4, kEach = kBins / kGroup;
  static constexpr int kBlock = 8, kHalf = kBlock / 2;
  static constexpr int kDeepest = 5 * kHalf + 1;

  static constexpr u32 kPaddingBin = kBins + kBins / 32;

  enum class Try : u8 { linear, by_key, by_index };
  static constexpr Try kLastTry = kIndexed<E> ? Try::by_index : Try::by_key;

  struct EntryBounds {
    K low, high;
    u32 first, last; // of the indices
  };

  // An entry's position has its bin of the first try above 16 bits of fraction. Where the keys
  // differ in few bits, the index supplies the rest.
  struct BinMap {
    LeadingBits<K> window;
    u32 first_index, index_factor;
    Scaling index_share, scaling;
    bool separates_keys; // no bin has two keys, and there is no index to sort by

    SEL_DEVICE BinMap(const EntryBounds &bounds)
        : window(bounds.low, bounds.high), first_index(bounds.first) {
      const int key_bits = bit_length(bounds.high - bounds.low);
      const u32 spare = kIndexed<E> && key_bits < 32 ? ~u32(0) >> key_bits : 0;
      index_factor = kIndexed<E> ? ~u32(0) / (bounds.last - bounds.first + 1) : 0;
      index_share = Scaling(~u32(0), spare);
      scaling = Scaling(window(bounds.high) + spare, kBins << 16);
      separates_keys = !kIndexed<E> && scaling(window(bounds.low + 1)) >> 16 != 0;
    }

    // Positions are worked out again in each pass, since there are no registers to keep them.
    SEL_DEVICE BinMap afresh(u32 small) const {
      BinMap same = *this;
      same.window = window.afresh(small);
      same.first_index = sel::afresh(first_index, small);
      return same;
    }

    SEL_DEVICE u32 index_fraction(E entry) const {
      if constexpr (kIndexed<E>) return (entry.index() - first_index) * index_factor;
      return 0;
    }
    SEL_DEVICE u32 position(E entry) const {
      return scaling(window(entry.key()) + index_share(index_fraction(entry)));
    }
  };

  u32 bins_[kPaddingBin + 1];
  u16 first_starts_[kBins + 1]; // of the bins of the first try
  EntryBounds bounds_[kSubGroups];
  u32 sums_[kSubGroups], depths_[kSubGroups];
  Votes votes_;

  // The gaps keep items in different banks when they scan neighbouring bins.
  static SEL_DEVICE u32 with_gaps(u32 number) { return number + number / 32; }
  SEL_DEVICE u32 &bin(u32 number) { return bins_[with_gaps(number)]; }

  template <class G> SEL_DEVICE void clear_bins(G &g) {
#pragma unroll
    for (int i = 0; i < kEach; ++i) bin(g.id() * kEach + i) = 0;
  }

  template <class G> SEL_DEVICE EntryBounds bounds_of(G &g, const E (&entries)[N], Share<N> share) {
    const auto of_sub_group = [&](EntryBounds own) SEL_INLINED {
      return EntryBounds{sub_group_min(g, own.low), sub_group_max(g, own.high),
                         kIndexed<E> ? sub_group_min(g, own.first) : 0,
                         kIndexed<E> ? sub_group_max(g, own.last) : 0};
    };
    EntryBounds own{kMaxKey<K>, 0, ~u32(0), 0};
    share.for_each([&](int j) SEL_INLINED {
      own.low = least(own.low, entries[j].key());
      own.high = greatest(own.high, entries[j].key());
      if constexpr (kIndexed<E>) {
        own.first = least(own.first, entries[j].index());
        own.last = greatest(own.last, entries[j].index());
      }
    });
    own = of_sub_group(own);
    if (g.lane() == 0) bounds_[g.sub_group()] = own;
    g.barrier();
    return of_sub_group(bounds_[g.lane() % kSubGroups]);
  }

  // Calls use(j, bin) for each register, and then the later steps, as Share::for_each does.
  template <class Use, class... Later>
  SEL_DEVICE void with_bins(const E (&entries)[N], Share<N> share, const BinMap &map, Try attempt,
                            Use use, Later... later) {
    u32 bins[Share<N>::kTurn] = {};
    const auto use_bin = [&](int j) SEL_INLINED {
      use(j, j < share.real ? with_gaps(bins[j % share.kTurn]) : kPaddingBin);
    };
    const auto linear = [&](int j)
                            SEL_INLINED { bins[j % share.kTurn] = map.position(entries[j]) >> 16; };
    u32 bins_per_rank = 0; // with 16 bits of fraction
    const auto divided = [&](int j) SEL_INLINED {
      const u32 position = map.position(entries[j]);
      const u32 fraction = kIndexed<E> && attempt == Try::by_index
                               ? map.index_fraction(entries[j]) >> 16
                               : position & 0xffff;
      const u32 start = first_starts_[position >> 16], end = first_starts_[(position >> 16) + 1];
      const u32 rank = start + ((end - start) * fraction >> 16);
      bins[j % share.kTurn] = rank * bins_per_rank >> 16;
    };
    if (attempt == Try::linear) {
      share.for_each(linear, use_bin, later...);
    } else {
      bins_per_rank = u32(kBins << 16) / first_starts_[kBins];
      share.for_each(divided, use_bin, later...);
    }
  }

  // Replaces each bin's count with its start, and returns the greatest count.
  template <class G> SEL_DEVICE int scan(G &g, bool is_first_try) {
    u32 counts[kEach], sum = 0, deepest = 0;
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      counts[i] = bin(g.id() * kEach + i);
      sum += counts[i];
      deepest = greatest(deepest, counts[i]);
    }
    deepest = sub_group_max(g, deepest);
    if (g.lane() == 0) depths_[g.sub_group()] = deepest;
    u32 start = group_scan(g, sum, sums_);
    deepest = sub_group_max(g, depths_[g.lane() % kSubGroups]);
    const bool is_needed_again = is_first_try && deepest > kDeepest;
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      bin(g.id() * kEach + i) = start;
      if (is_needed_again) first_starts_[g.id() * kEach + i] = u16(start);
      start += counts[i];
    }
    if (g.id() == kGroup - 1) bins_[kPaddingBin] = first_starts_[kBins] = u16(start);
    return int(deepest);
  }

  // An odd-even sort of half-blocks. A bin that touches m of them is sorted after m rounds.
  template <class G> SEL_DEVICE void sort_blocks(G &g, int count, int deepest) {
    const auto order_halves = [&](int first, auto order) SEL_INLINED {
      E *const halves[2] = {&tile[first], &tile[first + kHalf]};
      E block[kBlock];
#pragma unroll
      for (int i = 0; i < kBlock; ++i) block[i] = halves[i / kHalf][i % kHalf];
      order(block);
#pragma unroll
      for (int i = 0; i < kBlock; ++i) halves[i / kHalf][i % kHalf] = block[i];
    };
    for (int first = g.id() * kBlock; first < count; first += kGroup * kBlock) {
#pragma unroll 1
      for (int slot = count; slot < first + kBlock; ++slot) tile[slot] = E::last();
      order_halves(first,
                   [](E *block) SEL_INLINED { sort_network<0, kBlock>(block, OrderByLess{}); });
    }
    g.barrier();
    for (int round = 0; round * kHalf + 1 < deepest; ++round) {
      for (int first = g.id() * kBlock + (round % 2 ? 0 : kHalf); first + kHalf < count;
           first += kGroup * kBlock)
        order_halves(first,
                     [](E *block) SEL_INLINED { merge_network<0, kBlock>(block, OrderByLess{}); });
      g.barrier();
    }
  }

  template <class G> SEL_DEVICE bool is_misordered(G &g, int count) {
    bool falls = false;
    for (int slot = g.id() + 1; slot < count; slot += kGroup) falls |= tile[slot] < tile[slot - 1];
    return votes_.any(g, falls);
  }
};

} // namespace sel
