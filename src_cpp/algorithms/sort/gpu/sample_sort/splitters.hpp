// A segment's splitters in local memory, and the search that guide.hpp describes.
#pragma once

#include "algorithms/sort/gpu/sample_sort/guide.hpp"
#include "algorithms/sort/gpu/sample_sort/level.hpp"
#include "primitives/gpu/share.hpp"

namespace sel::sample_sort {

template <class K, class E> class Splitters {
public:
  static constexpr int N = kItems<E>;

  // A barrier must follow.
  template <class G> SEL_DEVICE void load(G &g, const DealtLevel<E> &level, i64 segment) {
    if (g.id() < level.places) {
      const Line<K> &line =
          static_cast<const Line<K> *>(level.lines)[segment * level.places + g.id()];
      cells_[g.id()] = line.cells;
      distinct_[g.id()] = line.distinct;
      spans_[g.id()] = line.span;
      if constexpr (kIndexed<E>) keys_[g.id()] = line.key, indices_[g.id()] = line.index;
    }
    if (g.id() == 0) guide_ = static_cast<const SplitterGuide<K> *>(level.guides)[segment];
  }

  // `entry` is as for TileDealer::deal, and `seed` differs from tile to tile.
  template <class G, class EntryOf>
  SEL_DEVICE void find_buckets(G &g, int places, EntryOf entry, Share<N> share, u32 seed,
                               u32 (&buckets)[N]) {
    const auto key = [&](int j) SEL_INLINED { return entry(j, 0).key(); };
    const SplitterGuide<K> guide = guide_;
    const u8 *cells = reinterpret_cast<const u8 *>(cells_);
    share.for_each([&](int j) SEL_INLINED { buckets[j] = cells[guide.cell(key(j))]; });
#pragma unroll 1
    for (int step = guide.first_step; step > 0; step /= 2) {
      const K *splitters = distinct_ + step - 1;
      share.for_each([&](int j)
                         SEL_INLINED { buckets[j] += splitters[buckets[j]] < key(j) ? step : 0; });
    }
    if (!guide.has_ties) return;

    if constexpr (kIndexed<E>) {
      const int first_step = narrow_spans(g, places, entry, share);
      share.for_each([&](int j) SEL_INLINED {
        const BucketSpan span = spans_[buckets[j]];
        const u32 start = distinct_[buckets[j]] == key(j) ? span.end : span.begin >> 8;
        buckets[j] = least<u32>(start, places - greatest(2 * first_step, 1));
      });
#pragma unroll 1
      for (int step = first_step; step > 0; step /= 2) {
        share.for_each([&](int j) SEL_INLINED {
          const u32 at = buckets[j] + step - 1;
          buckets[j] += E::of(keys_[at], indices_[at]) < entry(j, step) ? step : 0;
        });
      }
    } else {
      constexpr u32 kGoldenRatio = 0x9e3779b9; // its multiples are spread evenly
      const u32 first_draw = (seed + g.id()) * kGoldenRatio;
      share.for_each([&](int j) SEL_INLINED {
        const BucketSpan span = spans_[buckets[j]];
        const u32 draw = (first_draw + j * kGroup * kGoldenRatio) >> 16;
        const u32 width = distinct_[buckets[j]] == key(j) ? span.end - span.begin : 0;
        buckets[j] = (span.begin + (width * draw >> 16)) >> 8;
      });
    }
  }

private:
  static constexpr int kFanOut = max_fan_out(sizeof(E));

  SplitterGuide<K> guide_;
  Cells cells_[kFanOut];
  K distinct_[kFanOut];
  BucketSpan spans_[kFanOut];
  K keys_[kIndexed<E> ? kFanOut : 1];
  u32 indices_[kIndexed<E> ? kFanOut : 1];
  TeamLocal team_;

  // A tile's indices lie close together, so its ties go to few buckets of their span. This replaces
  // each span's end with the first of those, and returns the first step of a search among them.
  template <class G, class EntryOf>
  SEL_DEVICE int narrow_spans(G &g, int places, EntryOf entry, Share<N> share) {
    u32 low = ~u32(0), high = 0;
    share.for_each([&](int j) SEL_INLINED {
      const u32 index = entry(j, places).index();
      low = j < share.real ? least(low, index) : low;
      high = j < share.real ? greatest(high, index) : high;
    });
    Team<G> team(g, team_, kGroup);
    low = team.min(low), high = team.max(high);
    u32 among = 0;
    if (g.id() < places) {
      BucketSpan &span = spans_[g.id()];
      const u32 first = span.begin >> 8, splitters = (span.end >> 8) - first;
      const auto before = [&](u32 index) {
        return partition_point(splitters, [&](u32 b) { return indices_[first + b] < index; });
      };
      const u32 passed = before(low);
      among = before(high) - passed;
      span.end = u16(first + passed);
    }
    return (1 << bit_length(team.max(among))) / 2;
  }
};

} // namespace sel::sample_sort
