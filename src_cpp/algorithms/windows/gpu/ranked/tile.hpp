// A tile of kTile elements in their stable order, and a table whose lines are sets of their ranks.
#pragma once

#include "algorithms/windows/gpu/ranked/band.hpp"
#include "algorithms/windows/gpu/ranked/members.hpp"
#include "algorithms/windows/gpu/ranked/plan.hpp"
#include "primitives/gpu/entry.hpp"
#include "primitives/gpu/merge_tile.hpp"

namespace sel::ranked {

template <class K> struct RankedTile {
  // A 64-bit key is sorted twice, by its lower half and then by its upper.
  static constexpr bool kHalves = sizeof(K) == 8;
  using Part = std::conditional_t<kHalves, u32, K>;
  using E = ShortEntry<Part>;
  static constexpr int kLineParts = kTile / RankBits::kRanks;

  union {
    struct {
      MergeTile<E, kItems> entries;
      u32 upper_halves[kHalves ? kTile : 1];
    } sorting;
    BandSearch band;
    // A spare line for `cover`. The spare bits of each line spread the lines over the banks.
    RankBits table[kLines + 1][kLineParts + 1];
  };
  u16 positions[kTile]; // by rank
  u32 counts[kSubGroups];

  // Sorts the keys `key_at(position)`. Then `mark(position, cover)` says which lines have each
  // element, by calls of cover(first line, end line). Returns how many keys are below kMaxKey.
  template <class G, class KeyAt, class Mark> SEL_DEVICE int build(G &g, KeyAt key_at, Mark mark) {
    const int below_last = load(g, key_at);
    sort(g);

    for (int i = g.id(); i < (kLines + 1) * (kLineParts + 1); i += kGroup) (&table[0][0])[i] = {};
    g.barrier();
    // An element adds its bit where its lines start, and takes it away where they end.
#pragma unroll 1
    for (int j = 0; j < kItems; ++j) {
      const int word = g.id() % kWords, place = g.id() / kWords * kItems + j;
      mark(int(positions[word * 32 + place]), [&](int first, int end) SEL_INLINED {
        g.local_add(&word_of(first, word), 1u << place);
        g.local_add(&word_of(end, word), 0 - (1u << place));
      });
    }
    g.barrier();
    if (g.id() < kWords) {
      u32 sum = 0;
#pragma unroll 4
      for (int line = 0; line < kLines; ++line)
        word_of(line, g.id()) = sum += word_of(line, g.id());
    }
    g.barrier();
    return below_last;
  }

private:
  SEL_DEVICE u32 &word_of(int line, u32 word) {
    return table[line][word / RankBits::kWords].words[word % RankBits::kWords];
  }

  template <class G, class KeyAt> SEL_DEVICE int load(G &g, KeyAt key_at) {
    u32 own = 0;
#pragma unroll 2
    for (int position = g.id(); position < kTile; position += kGroup) {
      const K key = key_at(position);
      own += key != kMaxKey<K>;
      sorting.entries[position] = E::of(Part(key), position);
      if constexpr (kHalves) sorting.upper_halves[position] = u32(key >> 32);
    }
    own = g.sum(own);
    if (g.lane() == 0) counts[g.sub_group()] = own;
    g.barrier();
    return int(g.sum(g.lane() < kSubGroups ? counts[g.lane() % kSubGroups] : 0));
  }

  template <class G> SEL_DEVICE void sort(G &g) {
    const int first = g.id() * kItems;
    sorting.entries.sort(g);
    if constexpr (kHalves) {
      for (int rank = first; rank < first + kItems; ++rank) {
        const u32 position = sorting.entries[rank].index();
        sorting.entries[rank] = E::of(sorting.upper_halves[position], rank << 16 | position);
      }
      sorting.entries.sort(g);
    }
    for (int rank = first; rank < first + kItems; ++rank)
      positions[rank] = u16(sorting.entries[rank].index());
    g.barrier();
  }
};

} // namespace sel::ranked
