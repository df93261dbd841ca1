// The steps that leave radix select only a few candidates of a long row.
#pragma once

#include "algorithms/select/gpu/bracket/comparands.hpp"
#include "algorithms/select/gpu/bracket/plan.hpp"
#include "algorithms/select/gpu/radix_select/histogram.hpp"
#include "algorithms/select/gpu/radix_select/wave.hpp"

namespace sel::bracket {

using radix_select::Bracket;
using radix_select::RadixHistogram;
using radix_select::Wave;

template <class K> struct TakeSample {
  static constexpr int kItems = 4, kTile = kItems * kGroup;

  Wave<K> wave;

  struct Local {};

  template <class G> SEL_DEVICE void operator()(G &g, Local &) const {
    const auto [tile, index] = wave.rows.divide(g.index());
    const Row<K> row = wave.row(index);
    const int first = int(tile) * kTile + g.id(), size = int(wave.sampling.size);
    K keys[kItems];
#pragma unroll
    for (int j = 0; j < kItems; ++j)
      keys[j] = row.raw(wave.sampling.index(least(first + j * kGroup, size - 1)));
#pragma unroll
    for (int j = 0; j < kItems; ++j) {
      if (first + j * kGroup < size)
        wave.sample(index)[first + j * kGroup] = row.codec.encode(keys[j]);
    }
  }
};

// A group for each bound of each bracket. top_k's bracket is open below.
template <class K> struct FindBounds {
  Wave<K> wave;
  bool open_below;

  static constexpr int kResident = 6;
  using Local = RadixHistogram;

  template <class G> SEL_DEVICE void operator()(G &g, Local &histogram) const {
    const bool upper = open_below || g.index() % 2;
    const i64 bracket = open_below ? g.index() : g.index() / 2;
    const Row<K> sample = Row<K>::of_keys(wave.sample(wave.row_of(bracket)), wave.sampling.size);

    KeyRange range{0, kMaxKey<K>, 0};
    histogram.count(g, sample, range, 0, 1);
    const i64 valid =
        wave.input.codec.can_be_missing() ? histogram.bins[kSelectBins] : sample.length;
    const Position ranks =
        wave.sampling.bounds(wave.query, wave.target_of(bracket), valid, wave.input.rows.length);
    range.rank = upper ? ranks.high : ranks.low;
    if (!upper) range.rank = least(range.rank, sample.length - 1);
    while (range.rank >= 0 && range.rank < sample.length) {
      const Bin<i64> bin = histogram.find(g, range.rank);
      range = range.bin(bin.index, range.shift(kSelectDigit), bin.before);
      // The edge of a bin with hardly a sample in it is as good a bound as the sample itself.
      if (range.is_settled() || bin.count <= 2) break;
      histogram.count(g, sample, range, 0, 1);
    }
    if (g.id() == 0) {
      wave.space.brackets[bracket].bounds[upper] = upper ? range.high : range.low;
    }
  }
};

// The one pass over the row. A group takes a chunk, counts it against every bracket, and stages
// the candidates in local memory, so that it reserves room for them with one atomic.
template <class K> struct KeepCandidates {
  static constexpr int kItems = kPolicy.filter_items(sizeof(K));
  static constexpr int kResident = 4;

  Wave<K> wave;
  i64 chunk; // at most 2^16

  struct Counts {
    u32 below, at_low, inside, at_high, first_slot;
  };
  struct Local {
    K keys[kFilterSlots];
    u16 offsets[kFilterSlots];
    Counts counts[kFilterTargets];
    u32 valid;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    // Rows vary fastest, so that groups on neighbouring columns meet in the cache.
    const auto [part, row_index] = wave.rows.divide(g.index());
    const i64 start = part * chunk;
    const Row<K> row = wave.row(row_index);
    const int length = int(least(chunk, row.length - start)), targets = wave.query.count;
    const u32 share = kFilterSlots / targets;
    const i64 first_bracket = row_index * targets;
    if (g.id() < targets) local.counts[g.id()] = {};
    if (g.id() == 0) local.valid = 0;
    g.barrier();

    u32 valid = 0;
    for (int tile = 0; tile < length; tile += kGroup * kItems) {
      const Comparands<G, K, kItems> own(row, start + tile, g.id());
      const u32 real = own.real();
      if (counts_valid(wave.query, row.codec)) valid += kItems - count_bits(own.from(kMaxKey<K>));
      for (int target = 0; target < targets; ++target) {
        const u64 *bounds = wave.space.brackets[first_bracket + target].bounds;
        const K low = K(bounds[0]), high = K(bounds[1]);
        Counts &counts = local.counts[target];
        const u32 from_low = own.from(low);
        const u32 to_high = ~own.above(high);
        u32 hits = from_low & to_high & real, at_low = 0, at_high = 0, unstaged = 0;
        if (count_bits(hits) > kItems / 4) {
          // So many hits are most likely ties at a bound.
          const u32 lows = hits & ~own.above(low);
          const u32 highs = hits & own.from(high) & ~lows;
          at_low = count_bits(lows);
          at_high = count_bits(highs);
          hits &= ~(lows | highs);
        }
        // Hits are few, and registers cannot be indexed, so they are read again from the cache.
        // One that has left the bracket meanwhile counts as a tie.
        for (; hits != 0; hits &= hits - 1) {
          const int offset = tile + own.offset(lowest_bit(hits));
          const K key = row.codec.encode(row.stride.is_unit() ? row.data[start + offset]
                                                              : row.raw(start + offset));
          if (key <= low) {
            ++at_low;
          } else if (key >= high) {
            ++at_high;
          } else if (const u32 slot = g.local_add(&counts.inside, 1); slot < share) {
            local.keys[target * share + slot] = key;
            local.offsets[target * share + slot] = u16(offset);
          } else {
            unstaged |= hits & (0 - hits);
          }
        }
        if (unstaged != 0) spill(g, row, first_bracket + target, start + tile, own, unstaged);
        // Each count is at most 32 * 32, so the two of ties fit in one sum.
        const u32 below = g.sum(kItems - count_bits(from_low)),
                  tied = g.sum(at_low | at_high << 16);
        if (g.lane() == 0) {
          g.local_add(&counts.below, below);
          if (tied != 0) {
            g.local_add(&counts.at_low, tied & 0xffff);
            g.local_add(&counts.at_high, tied >> 16);
          }
        }
      }
    }
    valid = g.sum(valid);
    if (g.lane() == 0) g.local_add(&local.valid, valid);
    g.barrier();

    if (g.id() < targets) {
      Counts &counts = local.counts[g.id()];
      Bracket &bracket = wave.space.brackets[first_bracket + g.id()];
      counts.inside = least(counts.inside, share);
      counts.first_slot = add(g, bracket.inside, counts.inside);
    } else if (const int target = g.id() - kFilterTargets; target >= 0 && target < 4 * targets) {
      flush_count(g, local, row_index, target / 4, target % 4);
    }
    g.barrier();
    for (int target = 0; target < targets; ++target) {
      const Counts &counts = local.counts[target];
      for (u32 slot = g.id(); slot < counts.inside; slot += kGroup) {
        keep(first_bracket + target, counts.first_slot + slot, local.keys[target * share + slot],
             start + local.offsets[target * share + slot]);
      }
    }
  }

private:
  // In sorted input, whole chunks are candidates. An item then reserves room for all of its own.
  template <class G>
  SEL_DEVICE void spill(G &g, const Row<K> &row, i64 bracket, i64 tile,
                        const Comparands<G, K, kItems> &own, u32 hits) const {
    u32 slot = add(g, wave.space.brackets[bracket].inside, count_bits(hits));
    for (; hits != 0; hits &= hits - 1) {
      const i64 index = tile + own.offset(lowest_bit(hits));
      keep(bracket, slot++, row.key(index), index);
    }
  }

  // One item for each count, so that the atomics' round trips overlap.
  template <class G>
  SEL_DEVICE void flush_count(G &g, const Local &local, i64 row, int target, int which) const {
    const Counts &counts = local.counts[target];
    Bracket &bracket = wave.space.brackets[row * wave.query.count + target];
    Counter &total = which == 0   ? bracket.below
                     : which == 1 ? bracket.at_low
                     : which == 2 ? bracket.at_high
                                  : wave.space.valid[row];
    const u32 count = which == 0    ? counts.below
                      : which == 1  ? counts.at_low
                      : which == 2  ? counts.at_high
                      : target == 0 ? local.valid
                                    : 0;
    if (count != 0) add(g, total, count);
  }

  // What does not fit is dropped; the count shows the overflow, and the search then reads the row.
  SEL_DEVICE void keep(i64 bracket, u32 slot, K key, i64 index) const {
    if (slot >= wave.sampling.capacity) return;
    wave.slots(bracket)[slot] = key;
    if (wave.space.positions) wave.positions(bracket)[slot] = u32(index);
  }
};

} // namespace sel::bracket
