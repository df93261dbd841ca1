// A group's list of candidates in local memory, in the order of their indices.
#pragma once

#include "algorithms/top_k/gpu/threshold/plan.hpp"
#include "primitives/gpu/entry.hpp"
#include "primitives/gpu/histogram.hpp"
#include "primitives/gpu/merge_tile.hpp"

namespace sel::threshold {

// W is a key of at least 32 bits.
template <class W> struct ListLocal {
  using E = TightEntry<W>;

  static constexpr int kBinBits = 10;

  union {
    alignas(16) E entries[room_of(sizeof(W))];
    MergeTile<E, greatest_k(sizeof(W)) / kGroup, true> results; // while they are sorted
  };
  u32 bins[(1 << kBinBits) + 1]; // the last is for what does not count
  u32 sums[3][kSubGroups];       // appends take turns with two, so that one barrier each is enough
  Bin<u32> found;
  TeamLocal team;
};

// All items of the group make every call.
template <class G, class W> class List {
public:
  using E = TightEntry<W>;

  static constexpr u32 kRoom = room_of(sizeof(W));
  static constexpr int kPack = 4; // neighbours that an item takes

  static_assert(kRoom % (4 * kGroup) == 0, "whole batches are read");

  u32 count = 0;

  SEL_DEVICE List(G &g, ListLocal<W> &local) : g_(g), local_(local) {
    clear_bins(g, local.bins, 1 << local.kBinBits);
  }

  SEL_DEVICE E &operator[](u32 slot) { return local_.entries[slot]; }

  // In a tile of N * kGroup elements each sub-group has one stretch, and its lanes take that
  // stretch's packs in turn. This is the place of an item's element j.
  template <int N> SEL_DEVICE u32 place(int j) const {
    return (g_.sub_group() * N + j / kPack * kPack) * kSubGroup + g_.lane() * kPack + j % kPack;
  }

  // Where a tile's chosen elements go, counted from the list's end.
  struct ListPlaces {
    u32 chosen;         // a bit for each of this item's elements
    u32 in_pack, packs; // a byte for each pack: the count in earlier lanes, and in all lanes
    u32 before, total;  // the count in earlier sub-groups, and in all
  };

  // It has a barrier.
  template <int N> SEL_DEVICE ListPlaces places_of(u32 chosen) {
    static_assert(N <= 4 * kPack && kPack * kSubGroup < 256);
    u32 own = 0;
#pragma unroll
    for (int p = 0; p < N / kPack; ++p)
      own += count_bits(chosen & low_bits(kPack) << p * kPack) << 8 * p;
    const u32 inclusive = sub_group_scan(g_, own), in_sub_group = g_.sum(count_bits(chosen));
    u32(&sums)[kSubGroups] = local_.sums[turn_ ^= 1];
    if (g_.lane() == 0) sums[g_.sub_group()] = in_sub_group;
    g_.barrier();
    return {chosen, inclusive - own, g_.shuffle(inclusive, kSubGroup - 1),
            total_of(g_, sums, g_.sub_group()), total_of(g_, sums)};
  }

  // entry(j) is that of this item's element j. There must be room.
  template <int N, class EntryOf> SEL_DEVICE void append(const ListPlaces &places, EntryOf entry) {
    u32 start = count + places.before;
    count += places.total;
    if (places.chosen == 0) return;
#pragma unroll
    for (int p = 0; p < N / kPack; ++p) {
      E *next = local_.entries + start + u8(places.in_pack >> 8 * p);
      start += u8(places.packs >> 8 * p);
#pragma unroll
      for (int j = p * kPack; j < (p + 1) * kPack; ++j) {
        if (places.chosen >> j & 1) *next++ = entry(j);
      }
    }
  }

  // A limit that exactly the k least entries do not exceed. Its index is the greatest possible,
  // unless it has to divide ties. It starts with a barrier.
  SEL_DEVICE E limit_of(u32 k) {
    g_ = g_.afresh(count);
    g_.barrier();
    W low = kMaxKey<W>, high = 0;
    for_each([&](E entry, bool is_real) SEL_INLINED {
      if (is_real) low = least(low, entry.key()), high = greatest(high, entry.key());
    });
    Team<G> team(g_, local_.team, kGroup);
    Range<W> keys{team.min(low), team.max(high), count, k};
    narrow(keys, [](E entry) { return entry.key(); }, [](E) { return true; });
    Range<u32> ties{(*this)[0].index(), (*this)[count - 1].index(), keys.count, keys.wanted};
    narrow(
        ties, [](E entry) { return entry.index(); },
        [&](E entry) { return entry.key() == keys.low; });
    return E::of(keys.high, keys.count == keys.wanted ? ~u32(0) : ties.high);
  }

  // Drops the entries that exceed the limit.
  SEL_DEVICE void keep(E limit) {
    constexpr int N = sizeof(W) == 4 && kRoom % (8 * kGroup) == 0 ? 8 : 4;
    const u32 old_count = count;
    count = 0;
    for (u32 first = 0; first < old_count; first += N * kGroup) {
      g_ = g_.afresh(first);
      E entries[N];
      u32 chosen = 0;
#pragma unroll
      for (int j = 0; j < N; ++j) {
        entries[j] = (*this)[first + place<N>(j)];
        chosen |= u32(first + place<N>(j) < old_count && !(limit < entries[j])) << j;
      }
      append<N>(places_of<N>(chosen), [&](int j) SEL_INLINED { return entries[j]; });
    }
  }

private:
  // `count` entries have a value from `low` to `high`, and the `wanted` least of them are to stay.
  template <class V> struct Range {
    V low, high;
    u32 count, wanted;
  };

  G &g_;
  ListLocal<W> &local_;
  int turn_ = 0;

  // Calls visit(entry, is_real), also for some slots past the last.
  template <class Visit> SEL_DEVICE void for_each(Visit visit) {
    constexpr int kBatch = 4;
    for (u32 first = g_.id(); first < count; first += kBatch * kGroup) {
      E batch[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) batch[i] = (*this)[first + i * kGroup];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) visit(batch[i], first + i * kGroup < count);
    }
  }

  // A radix select, until all entries in the range are wanted, or all have one value.
  template <class V, class ValueOf, class Counts>
  SEL_DEVICE void narrow(Range<V> &range, ValueOf value_of, Counts counts) {
    constexpr int kEach = (1 << ListLocal<W>::kBinBits) / kGroup;
    while (range.count != range.wanted && range.low != range.high) {
      g_ = g_.afresh(range.count);
      const V width = range.high - range.low;
      const int shift = greatest(bit_length(width) - local_.kBinBits, 0);
      for_each([&](E entry, bool is_real) SEL_INLINED {
        const V distance = value_of(entry) - range.low;
        const bool is_inside = is_real & counts(entry) & (distance <= width);
        g_.local_add(&local_.bins[is_inside ? u32(distance >> shift) : 1 << local_.kBinBits], 1);
      });
      g_.barrier();
      const auto count_of = [&](int bin) { return local_.bins[bin]; };
      const auto own = scan_bins(g_, kEach, count_of, local_.sums[2]);
      if (own.hold(range.wanted - 1)) local_.found = own.find(range.wanted - 1, count_of);
#pragma unroll
      for (int i = 0; i < kEach; ++i) local_.bins[own.first + i] = 0;
      g_.barrier();
      const Bin<u32> bin = local_.found;
      const V low = range.low + (V(bin.index) << shift);
      range = {low, V(low + least<V>(range.high - low, (V(1) << shift) - 1)), bin.count,
               range.wanted - bin.before};
    }
  }
};

} // namespace sel::threshold
