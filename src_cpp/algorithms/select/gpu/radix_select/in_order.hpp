// top_k's results in the order of their indices, straight from the settled key. Each of a row's
// groups takes one unbroken chunk. Where there are several, they count first, to know where to
// write.
#pragma once

#include "algorithms/select/gpu/radix_select/wave.hpp"
#include "primitives/gpu/portion.hpp"

namespace sel::radix_select {

// A group's chunk of a row.
template <class K> struct TopKChunk {
  i64 index; // of the row
  i64 part;
  i64 begin;
  i64 out;    // the row's first result
  Row<K> row; // cut off at the chunk's end
  K last;     // the key of the k-th element

  SEL_DEVICE TopKChunk(const Wave<K> &wave, i64 group, i64 length) {
    const Division division = wave.rows.divide(group);
    index = division.remainder, part = division.quotient;
    begin = part * length;
    const Origin at = wave.origin(index);
    out = at.out;
    row = wave.input.row(at);
    row.length = least(row.length, begin + length);
    last = K(wave.space.searches[index].range.low);
  }
};

template <class K> struct CountChosen {
  Wave<K> wave;
  i64 chunk_length;

  static constexpr int kResident = 4;

  struct Local {};

  template <class G> SEL_DEVICE void operator()(G &g, Local &) const {
    const TopKChunk<K> chunk(wave, g.index(), chunk_length);
    u32 lesser = 0, ties = 0;
    for (i64 tile = chunk.begin; tile < chunk.row.length; tile += kScanTile<K>) {
      const Portion<K> own(chunk.row, tile, g.id());
      const u32 from = mask_from<G>(own.keys, chunk.last);
      lesser += kScanItems<K> - count_bits(from);
      ties += count_bits(from & ~mask_above<G>(own.keys, chunk.last) & own.real());
    }
    lesser = g.sum(lesser), ties = g.sum(ties);
    if (g.lane() != 0) return;
    Chosen &counts = wave.space.chosen[chunk.index * wave.parts + chunk.part];
    if (lesser != 0) g.global_add(&counts.lesser, lesser);
    if (ties != 0) g.global_add(&counts.ties, ties);
  }
};

// A chunk fills exactly the results that were counted for it, even if the row has changed since.
template <class K> struct GatherInOrder {
  Wave<K> wave;
  Output<K> output;
  i64 chunk_length;

  static constexpr int kResident = 4;

  struct Local {
    TeamLocal team;
    u32 sums[2][kSubGroups]; // the halves alternate, so that one barrier a tile is enough
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const TopKChunk<K> chunk(wave, g.index(), chunk_length);
    const ChunkResults results = results_of(g, local, chunk);
    u32 slot = results.first, ties_left = results.ties;
    int half = 0;
    for (i64 tile = chunk.begin; tile < chunk.row.length && slot < results.end;
         tile += kScanTile<K>) {
      // A sub-group reads neighbouring elements, so a sum over those before it places its own.
      const i64 first = tile + g.sub_group() * (kSubGroup * kItems);
      K keys[kItems];
      const u32 real = low_bits(chunk.row.load(keys, first, g.lane(), kSubGroup));
      const u32 lesser = ~mask_from<G>(keys, chunk.last) & real;
      const u32 ties = ~mask_above<G>(keys, chunk.last) & ~lesser & real;
      const u32 own = g.sum(counted(lesser, ties));
      u32 *sums = local.sums[half ^= 1];
      if (g.lane() == 0) sums[g.sub_group()] = own;
      g.barrier();
      u32 before = 0, all = 0;
      for (int s = 0; s < kSubGroups; ++s) {
        before += s < g.sub_group() ? sums[s] : 0;
        all += sums[s];
      }
#pragma unroll
      for (int j = 0; j < kItems; ++j) {
        if (own == 0) break;
        const u32 lesser_lanes = g.ballot(lesser >> j & 1), tied_lanes = g.ballot(ties >> j & 1);
        if ((lesser_lanes | tied_lanes) == 0) continue;
        const u32 earlier = low_bits(g.lane());
        const u32 passed = before + counted(lesser_lanes & earlier, tied_lanes & earlier);
        const u32 ahead = chosen_of(passed, ties_left);
        const bool is_chosen = (lesser >> j & 1) || ((ties >> j & 1) && passed >> 16 < ties_left);
        if (is_chosen && ahead < results.end - slot)
          write(chunk, slot + ahead, keys[j], first + j * kSubGroup + g.lane());
        before += counted(lesser_lanes, tied_lanes);
      }
      slot += least(chosen_of(all, ties_left), results.end - slot);
      ties_left -= least(all >> 16, ties_left);
    }
    for (i64 gap = i64(slot) + g.id(); gap < results.end; gap += kGroup)
      write(chunk, gap, chunk.row.key(gap), gap);
  }

private:
  static constexpr int kItems = kScanItems<K>;
  static_assert(kScanTile<K> < 1 << 16);

  // The results first..end are a chunk's, and it may take so many elements with the last key.
  struct ChunkResults {
    u32 first, end, ties;
  };

  // The two counts of a tile share a word.
  static SEL_DEVICE u32 counted(u32 lesser, u32 ties) {
    return count_bits(lesser) | count_bits(ties) << 16;
  }
  static SEL_DEVICE u32 chosen_of(u32 counts, u32 ties_left) {
    return (counts & 0xffff) + least(counts >> 16, ties_left);
  }

  template <class G>
  SEL_DEVICE ChunkResults results_of(G &g, Local &local, const TopKChunk<K> &chunk) const {
    const u64 k = wave.query.rank(0) + 1, wanted = wave.space.searches[chunk.index].range.rank + 1;
    if (wave.parts == 1) return {0, u32(k), u32(wanted)};
    const Chosen *counts = wave.space.chosen + chunk.index * wave.parts;
    u64 lesser = 0, ties = 0;
    for (int part = g.id(); part < chunk.part; part += kGroup)
      lesser += counts[part].lesser, ties += counts[part].ties;
    Team<G> team(g, local.team, kGroup);
    lesser = team.wide_sum(lesser), ties = least(team.wide_sum(ties), wanted);
    const Chosen own = counts[chunk.part];
    const u64 end = lesser + own.lesser + least(ties + own.ties, wanted);
    return {u32(least(lesser + ties, k)), u32(chunk.part + 1 == wave.parts ? k : least(end, k)),
            u32(wanted - ties)};
  }

  SEL_DEVICE void write(const TopKChunk<K> &chunk, i64 slot, K key, i64 index) const {
    const i64 at = chunk.out + slot * wave.input.rows.out_step;
    output.store(at, chunk.row, key, index);
  }
};

} // namespace sel::radix_select
