// A window as a set of ranks, with a bit for each, and the search for its k-th member.
#pragma once

#include "core/registers.hpp"
#include "primitives/gpu/group.hpp"
#include "primitives/nth_bit.hpp"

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

  // Clears the bits of the lesser ranks.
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
    return rank + nth_bit(word, skipped);
  }
};

// Goes up through a window's ranks. `parts(i)` gives the RankBits from rank 128 i on.
template <class Parts> class RankSet {
public:
  SEL_DEVICE explicit RankSet(Parts parts) : parts_(parts) {}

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
