// A rolling window over a sorted tile.
#if defined(SEL_RANKED_ROLL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_RANKED_ROLL_INL
#undef SEL_RANKED_ROLL_INL
#else
#define SEL_RANKED_ROLL_INL
#endif

#include "algorithms/windows/cpu/ranked/plan.hpp"
#include "algorithms/windows/cpu/sorted_tile-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// A set of ranks. Each of Fingers searches has a finger on the word where it last ended, and the
// next one mostly ends there too. To bound the others, each level above the words counts 64 times
// as many ranks at once.
template <int Fingers> class RankBitmap {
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
    for (int i = 0; i < Fingers; ++i) below_[i] += i32(rank / 64) < word_[i] ? change : 0;
#pragma clang loop unroll(disable) vectorize(disable)
    for (int level = 1; level <= levels_; ++level) counts_[level][rank / 64 >> 6 * level] += change;
  }

  // The member that has k others below it.
  HWY_INLINE i64 find(int finger, i64 k) {
    i64 word = word_[finger], below = below_[finger];
    while (k < below) {
      int level = 0;
      while (starts(level + 1, word) && k < below - count(level + 1, word - 1)) ++level;
      below -= count(level, word - 1);
      word -= i64(1) << 6 * level;
    }
    while (k >= below + count(0, word)) {
      int level = 0;
      while (starts(level + 1, word) && k >= below + count(level + 1, word)) ++level;
      below += count(level, word);
      word += i64(1) << 6 * level;
    }
    if (Fingers == 1 || word != word_[finger])
      word_[finger] = i32(word), below_[finger] = u32(below);
    return 64 * word + nth_bit(words_[word], k - below);
  }

private:
  // Whether this is the first word of one of this level's counts.
  HWY_INLINE bool starts(int level, i64 word) const {
    return level <= levels_ && (word & ((i64(1) << 6 * level) - 1)) == 0;
  }

  HWY_INLINE i64 count(int level, i64 word) const {
    return level == 0 ? i64(hwy::PopCount(words_[word])) : counts_[level][word >> 6 * level];
  }

  u64 *words_;
  u32 *counts_[5]; // by level, from 1. Four reach 2^32 ranks
  int levels_ = 0;
  i32 word_[Fingers] = {};
  u32 below_[Fingers] = {}; // the members in earlier words
};

// Moves the window over a tile whose ranks are known, for up to Fingers targets from `first_target`
// on.
template <int Fingers, class K, class Real>
HWY_NOINLINE void roll_over_ranks(const Rolling<K, Real> &rolling, const host_ranked::Space &space,
                                  const SortedTile<K> tile, int first_target, i64 out, i64 first,
                                  i64 count) {
  const Lines<K> lines = rolling.lines;
  const i64 size = lines.axis.size, step = lines.axis.out_step, apart = rolling.target_step;
  const int targets = Fingers == 1 ? 1 : least(Fingers, rolling.query.count - first_target);
  const u32 *ranks = space.ranks, *positions = space.positions;
  RankBitmap<Fingers> window(space, count + size - 1);
  i64 not_missing = 0;
  const auto toggle = [&](i64 position, int change) SEL_INLINED {
    window.toggle(ranks[position], change);
    not_missing += ranks[position] < tile.valid ? change : 0;
  };
  for (i64 position = 0; position < size - 1; ++position) toggle(position, 1);

  WantedRanks<K, Real, Fingers> wanted(rolling, first_target);
  Blends<K, Real> blends[Fingers];
  constexpr int kBatch = Blends<K, Real>::kSize;
  const bool picks = rolling.picks(), counts_keys = lines.codec.can_be_missing();
  out += first_target * apart;
  for (i64 done = 0; done < count; done += kBatch, out += kBatch * step) {
    const int batch = int(least<i64>(kBatch, count - done));
    for (int i = 0; i < batch; ++i) {
      toggle(done + i + size - 1, 1);
      const i64 valid = counts_keys ? not_missing : lines.axis.present(first + done + i);
      for (int target = 0; target < targets; ++target) {
        const auto own = wanted(target, valid);
        const i64 low = positions[window.find(target, own.low)];
        if (picks) {
          const K key = own.weight == wanted.kNothing ? kMaxKey<K> : tile.keys[low];
          rolling.write_bits(out + target * apart + i * step, lines.picked(key, tile.raw[low]));
        } else {
          const i64 high = own.high == own.low ? low : positions[window.find(target, own.high)];
          blends[target].low[i] = tile.keys[low];
          blends[target].high[i] = tile.keys[high];
          blends[target].weights[i] = own.weight;
        }
      }
      toggle(done + i, -1);
    }
    for (int target = 0; !picks && target < targets; ++target)
      write_blends(rolling, blends[target], batch, out + target * apart, step);
  }
}

// Writes `count` results of a row, from `first` on.
template <class K, class Real>
HWY_NOINLINE void roll_over_tile(const Rolling<K, Real> &rolling, const host_ranked::Space &space,
                                 Origin row, i64 first, i64 count) {
  const Lines<K> &lines = rolling.lines;
  const i64 places = count + lines.axis.size - 1, out = row.out + first * lines.axis.out_step;
  SortedTile<K> tile{static_cast<K *>(space.raw), static_cast<K *>(space.keys), space.order};
  read_places(lines, rolling.lines.data + row.in, first, places, tile.raw);
  tile.for_each_rank(lines.codec, u32(places),
                     [ranks = space.ranks, positions = space.positions](u32 position, u32 rank) {
                       ranks[position] = rank;
                       positions[rank] = position;
                     });
  if (rolling.query.count == 1)
    return roll_over_ranks<1>(rolling, space, tile, 0, out, first, count);
  for (int target = 0; target < rolling.query.count; target += kHostTargets)
    roll_over_ranks<kHostTargets>(rolling, space, tile, target, out, first, count);
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
