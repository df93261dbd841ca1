// A tile of kTile elements in their stable order, and a table whose lines are sets of their ranks.
#pragma once

#include "kernels/entry.hpp"
#include "kernels/merge_tile.hpp"
#include "strategies/ranked/plan.hpp"

namespace sel::ranked {

template <class K> struct RankedTile {
  // A 64-bit key is sorted twice, by its lower half and then by its upper.
  static constexpr bool kHalves = sizeof(K) == 8;
  using Part = std::conditional_t<kHalves, u32, K>;
  using E = ShortEntry<Part>;

  union {
    struct {
      MergeTile<E, kItems> entries;
      u32 upper_halves[kHalves ? kTile : 1];
    } sorting;
    u32 table[kLines + 1][kWords + 1]; // a spare line for `cover`, and a spare word for the banks
  };
  u16 positions[kTile]; // by rank
  u32 counts[kSubGroups];

  // Sorts the keys `key_at(position)`. Then `mark(position, cover)` says which lines have each
  // element, by calls of cover(first line, end line). Returns how many keys are below kMaxKey.
  template <class G, class KeyAt, class Mark> SEL_DEVICE int build(G &g, KeyAt key_at, Mark mark) {
    const int below_last = load(g, key_at);
    sort(g);

    for (int i = g.id(); i < (kLines + 1) * (kWords + 1); i += kGroup) (&table[0][0])[i] = 0;
    g.barrier();
    // An element adds its bit where its lines start, and takes it away where they end.
#pragma unroll 1
    for (int j = 0; j < kItems; ++j) {
      const int word = g.id() % kWords, place = g.id() / kWords * kItems + j;
      mark(int(positions[word * 32 + place]), [&](int first, int end) SEL_INLINED {
        g.local_add(&table[first][word], 1u << place);
        g.local_add(&table[end][word], 0 - (1u << place));
      });
    }
    g.barrier();
    if (g.id() < kWords) {
      u32 sum = 0;
#pragma unroll 4
      for (int line = 0; line < kLines; ++line) table[line][g.id()] = sum += table[line][g.id()];
    }
    g.barrier();
    return below_last;
  }

private:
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

// Goes up through a window's ranks. `words(i)` gives those from 32 i on, as bits.
template <class Words> class Members {
public:
  SEL_DEVICE explicit Members(Words words) : words_(words) {}

  // How many lie in [first, end), if none lies beyond.
  SEL_DEVICE int count(int first, int end) const {
    if (first >= end) return 0;
    int found = count_bits(words_(first / 32) >> first % 32);
    for (int word = first / 32 + 1; word * 32 < end; ++word) found += count_bits(words_(word));
    return found;
  }

  // Passes over `skipped` of them, and takes the next.
  SEL_DEVICE int take(int skipped) {
    for (int here; skipped >= (here = count_bits(left_)); left_ = words_(++word_)) skipped -= here;
    int bit = 0;
#pragma unroll
    for (int half = 16; half > 0; half /= 2) {
      if (count_bits(left_ & low_bits(bit + half)) <= skipped) bit += half;
    }
    left_ &= ~1u << bit;
    return word_ * 32 + bit;
  }

private:
  Words words_;
  int word_ = -1;
  u32 left_ = 0;
};

} // namespace sel::ranked
