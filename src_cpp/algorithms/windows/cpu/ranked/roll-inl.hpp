// A rolling window over a sorted tile.
#if defined(SEL_RANKED_ROLL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_RANKED_ROLL_INL
#undef SEL_RANKED_ROLL_INL
#else
#define SEL_RANKED_ROLL_INL
#endif

#include "algorithms/windows/cpu/ranked/tile-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// A set of ranks, with a finger on the word where the last search ended. The next one mostly ends
// there too. To bound the others, each level above the words counts 64 times as many ranks at once.
class RankBitmap {
public:
  RankBitmap(const host_ranked::Space &space, i64 ranks) : words_(space.bits) {
    i64 size = ceil_div(ranks, 64);
    std::fill_n(words_, size, 0);
    for (u32 *next = space.counts; size > 64; next += size) {
      size = ceil_div(size, 64);
      std::fill_n(counts_[++levels_] = next, size, 0);
    }
  }

  // `change` is 1 to add the rank, and -1 to remove it.
  HWY_INLINE void toggle(u32 rank, int change) {
    words_[rank / 64] ^= u64(1) << rank % 64;
    below_ += rank / 64 < word_ ? change : 0;
#pragma clang loop unroll(disable) vectorize(disable)
    for (int level = 1; level <= levels_; ++level) counts_[level][rank / 64 >> 6 * level] += change;
  }

  // The member that has k others below it.
  HWY_INLINE i64 operator[](i64 k) {
    while (k < below_) {
      int level = 0;
      while (starts(level + 1) && k < below_ - count(level + 1, word_ - 1)) ++level;
      below_ -= count(level, word_ - 1);
      word_ -= i64(1) << 6 * level;
    }
    while (k >= below_ + count(0, word_)) {
      int level = 0;
      while (starts(level + 1) && k >= below_ + count(level + 1, word_)) ++level;
      below_ += count(level, word_);
      word_ += i64(1) << 6 * level;
    }
    return 64 * word_ + nth_bit(words_[word_], k - below_);
  }

private:
  // Whether the finger is on the first word of one of this level's counts.
  HWY_INLINE bool starts(int level) const {
    return level <= levels_ && (word_ & ((i64(1) << 6 * level) - 1)) == 0;
  }

  HWY_INLINE i64 count(int level, i64 word) const {
    return level == 0 ? i64(hwy::PopCount(words_[word])) : counts_[level][word >> 6 * level];
  }

  u64 *words_;
  u32 *counts_[5]; // by level, from 1. Four reach 2^32 ranks
  int levels_ = 0;
  i64 word_ = 0;
  i64 below_ = 0; // the members in earlier words
};

// Writes `count` results of a row, from `first` on.
template <class K, class Real>
HWY_NOINLINE void roll_over_tile(const Rolling<K, Real> &rolling, const host_ranked::Space &space,
                                 Origin row, i64 first, i64 count) {
  const Lines<K> lines = rolling.lines;
  const i64 size = lines.axis.size, places = count + size - 1, step = lines.axis.out_step;
  SortedTile<K> sorting(space);
  read_places(lines, rolling.data + row.in, first, places, sorting.raw);
  sorting.sort(lines.codec, places);
  const SortedTile<K> tile = sorting; // no store can alias a copy
  u32 *ranks = static_cast<u32 *>(space.index);
  for (i64 rank = 0; rank < places; ++rank) ranks[never_gathered(tile.position(rank))] = u32(rank);

  RankBitmap window(space, places);
  i64 not_missing = 0;
  const auto toggle = [&](i64 position, int change) SEL_INLINED {
    window.toggle(ranks[position], change);
    not_missing += ranks[position] < tile.valid ? change : 0;
  };
  for (i64 position = 0; position < size - 1; ++position) toggle(position, 1);

  WantedRanks<K, Real> wanted(rolling);
  Blends<K, Real> blends;
  const bool picks = rolling.picks(), counts_keys = lines.codec.can_be_missing();
  for (i64 done = 0; done < count; done += blends.kSize) {
    const int batch = int(least<i64>(blends.kSize, count - done));
    const i64 out = row.out + (first + done) * step;
    for (int i = 0; i < batch; ++i) {
      toggle(done + i + size - 1, 1);
      const auto own = wanted[counts_keys ? not_missing : lines.axis.present(first + done + i)];
      const i64 low = tile.position(window[own.low]);
      if (picks) {
        const K key = own.weight == wanted.kNothing ? kMaxKey<K> : tile.keys[low];
        rolling.write_bits(out + i * step, lines.picked(key, tile.raw[low]));
      } else {
        blends.low[i] = tile.keys[low];
        blends.high[i] = tile.keys[own.high == own.low ? low : tile.position(window[own.high])];
        blends.weights[i] = own.weight;
      }
      toggle(done + i, -1);
    }
    if (!picks) write_blends(rolling, blends, batch, out, step);
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
