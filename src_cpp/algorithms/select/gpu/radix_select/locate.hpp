// From a settled search to the index of its element.
#pragma once

#include "algorithms/select/gpu/radix_select/histogram.hpp"
#include "algorithms/select/gpu/radix_select/wave.hpp"

namespace sel::radix_select {

// Counts the elements with the settled key in each stretch of the row.
template <class K> struct CountTies {
  Wave<K> wave;
  Epilogue<K, float> epilogue;

  static constexpr int kResident = 4;

  struct Local {};

  template <class G> SEL_DEVICE void operator()(G &g, Local &) const {
    const auto [part, index] = wave.brackets.divide(g.index()); // a pick has one search to each
    RankSearch &search = wave.space.searches[index];
    const K wanted = K(search.range.low);
    if (!epilogue.needs_index(wanted)) return;
    const bool listed = search.in_candidates && wave.space.positions;
    const Row<K> source = listed ? wave.candidates(index) : wave.row(wave.row_of(index));
    u32 *ties = wave.space.ties + index * wave.space.stretches;

    for_each_portion(
        source, part, wave.parts, g.id(), [&](const Portion<K> &own, i64 tile) SEL_INLINED {
          u32 hits = mask_of(own.keys, [&](K key) { return key == wanted; }) & own.real();
          if (listed) {
            for (; hits != 0; hits &= hits - 1) {
              const u32 position = wave.positions(index)[tile + own.offset(lowest_bit(hits))];
              g.global_add(&ties[wave.space.stretch.divide(position).quotient], 1);
              g.global_add(&search.ties, 1);
              g.global_max(&search.last_tie, position);
            }
          } else if (const u32 count = g.sum(count_bits(hits)); count != 0 && g.lane() == 0) {
            g.global_add(&ties[wave.space.stretch.divide(tile).quotient], count);
          }
        });
  }
};

// A group for each search finds the stretch with its tie, and reads that stretch in order.
// If the ties were not counted, it reads from the start of the row. In a row that has changed it
// may find none, and the index stays 0, or it may take padding for one.
template <class K> struct Locate {
  Wave<K> wave;
  Epilogue<K, float> epilogue;
  bool counted;

  static constexpr int kResident = 4;
  using Local = RadixHistogram;

  template <class G> SEL_DEVICE void operator()(G &g, Local &histogram) const {
    RankSearch &search = wave.space.searches[g.index()];
    const K wanted = K(search.range.low);
    i64 tie = search.range.rank;
    if (!epilogue.needs_index(wanted)) return;
    if (tie + 1 == search.ties) { // as for every key that occurs once
      if (g.id() == 0) search.index = search.last_tie;
      return;
    }
    i64 tile = 0;
    if (counted) {
      const u32 *ties = wave.space.ties + g.index() * wave.space.stretches;
      const Bin<i64> stretch = histogram.find(
          g, tie, [&](int b) { return u64(b < wave.space.stretches ? ties[b] : 0); });
      tie -= stretch.before;
      tile = stretch.index * wave.space.stretch.value();
    }

    // A sub-group reads neighbouring elements, so a sum over those before it places its ties.
    const Row<K> row = wave.row(wave.row_of(g.index()));
    for (; tie >= 0 && tile < row.length; tile += kScanTile<K>) {
      const i64 first = tile + g.sub_group() * (kSubGroup * kScanItems<K>);
      K keys[kScanItems<K>];
      row.load(keys, first, g.lane(), kSubGroup);
      const u32 hits = mask_of(keys, [&](K key) { return key == wanted; });
      const u32 own = g.sum(count_bits(hits));
      g.barrier();
      if (g.lane() == 0) histogram.bins[g.sub_group()] = own;
      g.barrier();
      i64 left = tie;
      for (int s = 0; s < kSubGroups; ++s) {
        left -= s < g.sub_group() ? histogram.bins[s] : 0;
        tie -= histogram.bins[s];
      }
      if (left < 0 || left >= own) continue;
      for (int j = 0; left >= 0; ++j) {
        const u32 lanes = g.ballot(hits >> j & 1);
        if ((hits >> j & 1) && count_bits(lanes & low_bits(g.lane())) == left)
          search.index = least(first + j * kSubGroup + g.lane(), row.length - 1);
        left -= count_bits(lanes);
      }
    }
  }
};

} // namespace sel::radix_select
