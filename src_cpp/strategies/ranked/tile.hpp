// A tile of kTile elements in their stable order, and a table whose lines are sets of their ranks.
#pragma once

#include "kernels/entry.hpp"
#include "kernels/merge_tile.hpp"
#include "strategies/ranked/plan.hpp"

namespace sel::ranked {

// 128 neighbouring ranks of a set, which one instruction loads.
struct alignas(16) RankBits {
  static constexpr int kWords = 4, kRanks = 32 * kWords;

  u32 words[kWords];

  template <class Combine> SEL_FN RankBits with(const RankBits &other, Combine combine) const {
    RankBits result;
    repeat(Unrolled<kWords>{}, [&](int i) { result.words[i] = combine(words[i], other.words[i]); });
    return result;
  }
  SEL_FN RankBits operator&(const RankBits &other) const {
    return with(other, [](u32 a, u32 b) { return a & b; });
  }
  SEL_FN RankBits operator|(const RankBits &other) const {
    return with(other, [](u32 a, u32 b) { return a | b; });
  }
  SEL_FN RankBits operator^(const RankBits &other) const {
    return with(other, [](u32 a, u32 b) { return a ^ b; });
  }

  SEL_FN int count() const {
    int sum = 0;
    repeat(Unrolled<kWords>{}, [&](int i) { sum += count_bits(words[i]); });
    return sum;
  }

  // Clears the ranks below this one, which may lie beyond them all.
  SEL_FN void drop_below(int rank) {
    repeat(Unrolled<kWords>{},
           [&](int i) { words[i] &= ~low_bits(clamped(rank - 32 * i, 0, 32)); });
  }

  // The rank that has `skipped` others before it.
  SEL_FN int find(int skipped) const {
    int rank = 0;
    u32 word = words[0];
    repeat(Unrolled<kWords - 1>{}, [&](int i) {
      const int here = count_bits(word);
      const bool passes = skipped >= here;
      const u32 next = words[i + 1];
      skipped -= passes ? here : 0;
      rank += passes ? 32 : 0;
      word = passes ? next : word;
    });
#pragma unroll
    for (int half = 16; half > 0; half /= 2) {
      const int here = count_bits(word & low_bits(half));
      const int passed = skipped >= here ? half : 0;
      skipped -= passed ? here : 0;
      rank += passed;
      word >>= passed;
    }
    return rank;
  }
};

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

// Goes up through a window's ranks. `parts(i)` gives the RankBits from rank 128 i on.
template <class Parts> class Members {
public:
  SEL_DEVICE explicit Members(Parts parts) : parts_(parts) {}

  // How many lie in [first, end), if none lies beyond.
  SEL_DEVICE int count(int first, int end) const {
    if (first >= end) return 0;
    RankBits bits = parts_(first / kRanks);
    bits.drop_below(first % kRanks);
    int found = bits.count();
    for (int part = first / kRanks + 1; part * kRanks < end; ++part) found += parts_(part).count();
    return found;
  }

  // The rank of the one that has `before` others before it. From call to call, that may not fall.
  SEL_DEVICE int rank_after(int before) {
    while (before >= up_to_end_) {
      bits_ = parts_(++part_);
      earlier_ = up_to_end_;
      up_to_end_ += bits_.count();
    }
    return part_ * kRanks + bits_.find(before - earlier_);
  }

private:
  static constexpr int kRanks = RankBits::kRanks;

  Parts parts_;
  int part_ = -1;
  RankBits bits_{};
  int earlier_ = 0, up_to_end_ = 0; // the members before this part, and up to its end
};

} // namespace sel::ranked
