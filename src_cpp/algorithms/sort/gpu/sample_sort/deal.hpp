// The second kernel of a level. A group orders a tile by bucket in local memory, and writes it out
// in one piece. The first level reads its tiles from the input, and later ones gather theirs.
#pragma once

#include "algorithms/sort/gpu/sample_sort/restore.hpp"
#include "algorithms/sort/gpu/sample_sort/run_reader.hpp"
#include "algorithms/sort/gpu/sample_sort/splitters.hpp"
#include "primitives/gpu/merge_tile.hpp"

namespace sel::sample_sort {

// In local memory: what the two kernels below do with a tile once they have it.
template <class K, class E> class TileDealer {
public:
  static constexpr int N = kItems<E>;

  union {
    MergeTile<E, N> tile;
    u32 words[kTile<E>]; // the caller may use them until it calls `deal`
  };

  // A barrier must come between this and `deal`.
  template <class G> SEL_DEVICE void prepare(G &g, const DealtLevel<E> &level, i64 segment) {
    splitters_.load(g, level, segment);
#pragma unroll
    for (int at = 0; at < kCounters; at += kGroup) counters_[at + g.id()] = 0;
    if (g.id() == 0) counters_[kCounters] = 0;
  }

  // entry(j) is that of register j. `ends` is where the tile's first run is to end, and `start` the
  // tile's place among the level's entries.
  template <class G, class EntryOf>
  SEL_DEVICE void deal(G &g, const DealtLevel<E> &level, EntryOf entry, Share<N> share, int count,
                       u16 *ends, i64 start) {
    u32 places[N] = {};
    splitters_.find_buckets(g, level.places, entry, share, u32(start), places);

    // Each bucket has several counters, so that lanes with one bucket seldom wait for each other.
    // Until the counters are summed, a place is two numbers: the entry's rank within its counter in
    // the upper 16 bits, and which counter that is in the lower.
    const int bits = lowest_bit(kCounters) - lowest_bit(level.places);
    const u32 own = g.lane() & low_bits(bits);
    share.for_each([&](int j) SEL_INLINED {
      const u32 counter = j < share.real ? (places[j] << bits) + own : kCounters;
      places[j] = g.local_add(&counters_[counter], 1) * 65536 + counter;
    });
    g.barrier();
    const u32 small = scan(g);
    g.barrier();
    if (g.id() < level.fan_out)
      ends[g.id() * level.bucket_step] = u16(counters_[(g.id() + 1) << bits]);
    share.for_each(
        [&](int j) SEL_INLINED { places[j] = counters_[places[j] & 0xffff] + (places[j] >> 16); },
        [&](int j) SEL_INLINED { tile[places[j]] = entry(j, small); });
    g.barrier();
    write(g, level.entries, start, count);
  }

private:
  static constexpr int kCounters = kGroup * kPolicy.deal_counters(sizeof(E));

  Splitters<K, E> splitters_;
  alignas(16) u32 counters_[kCounters + 1]; // the last is for padding
  u32 sums_[kSubGroups];

  // Replaces each count with the sum of those before it.
  template <class G> SEL_DEVICE u32 scan(G &g) {
    constexpr int kEach = kCounters / kGroup;
    u32 counts[kEach], sum = 0;
#pragma unroll
    for (int i = 0; i < kEach; ++i) sum += counts[i] = counters_[g.id() * kEach + i];
    u32 start = group_scan(g, sum, sums_);
#pragma unroll
    for (int i = 0; i < kEach; start += counts[i++]) counters_[g.id() * kEach + i] = start;
    if (g.id() == kGroup - 1) counters_[kCounters] = start;
    return start;
  }

  template <class G> SEL_DEVICE void write(G &g, DealtEntries<E> entries, i64 start, int count) {
    const u32 id = (g.id() - u32(start)) % kGroup; // each sub-group writes whole cache lines
    const DealtEntries<E> out = entries.from(start + id);
    if (count == kTile<E>) {
#pragma unroll
      for (u32 j = 0; j < N; ++j) out.set(j * kGroup, tile[j * kGroup | id]);
    } else {
#pragma unroll 4
      for (u32 at = 0; at + id < u32(count); at += kGroup) out.set(at, tile[at | id]);
    }
  }
};

template <class K, class E> struct DealInput {
  static constexpr int kResident = sizeof(E) == 8 ? 2 : 3;

  Input<K> input;
  DealtLevel<E> level;
  Divisor inner; // the rows if they are columns, which then meet in the cache, or else the tiles
  u32 *tallies;  // for Restore, or null
  const u32 *is_sorted; // as in Sample

  struct Local {
    TileDealer<K, E> dealer;
    Tally tallies[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    constexpr int N = kItems<E>;
    const auto [outer, within] = inner.divide(g.index());
    const bool columns = input.rows.are_columns();
    const i64 row = columns ? within : outer;
    const u32 tile = u32(columns ? outer : within), first = tile * kTile<E>;
    const int count = int(least<i64>(input.rows.length - first, kTile<E>));

    if (sizeof(K) == 8 && is_sorted && *is_sorted) {
      if (tallies && g.id() == 0) tallies[row * level.tiles + tile] = 0;
      return;
    }

    Row<K> source = input.row(row);
    source.codec = {};
    K raws[N], keys[N];
    const int before = g.sub_group() * N * kSubGroup; // each sub-group takes one stretch
    const Share<N> share{(count - before + Share<N>::kStretch - 1) / Share<N>::kStretch,
                         source.load(raws, i64(first) + before, g.lane(), kSubGroup)};
    local.dealer.prepare(g, level, row);
    if (!kIndexed<E> && tallies) {
      const Tally tally = tally_sub_group(g, input.codec, raws, share.real);
      if (g.lane() == 0) local.tallies[g.sub_group()] = tally;
    }
    input.codec.encode(raws, keys, Unrolled<N>{});
    const auto entry = [&](int j, u32 small) SEL_INLINED {
      return E::of(keys[j], afresh(first + before + g.lane(), small) + j * kSubGroup);
    };
    g.barrier();
    if (!kIndexed<E> && tallies && g.id() == 0)
      tallies[row * level.tiles + tile] = sum_of(local.tallies);
    local.dealer.deal(g, level, entry, share, count, level.ends_of(row, tile, 0),
                      row * level.length + first);
  }
};

// The host does not know how many tiles a segment has, so each has the same number of groups, which
// share its tiles. Groups that start together take the same part of neighbouring buckets. Their
// runs are neighbours too, so what one leaves of a cache line goes to the next.
template <class K, class E> struct DealAgain {
  static constexpr int kResident = sizeof(E) == 4 ? 3 : 2;

  DealtLevel<E> level, parent;
  Divisor fan_out, parts, parents; // the last are the parent's segments in a row

  struct Local {
    TileDealer<K, E> dealer;
    RunReader<E> gather;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [outer, in_parent] = fan_out.divide(g.index());
    const auto [parent_index, part] = parts.divide(outer);
    const auto [row, parent_number] = parents.divide(parent_index);
    const i64 index = parent_index * level.fan_out + in_parent;
    const RowSegment segment = level.bounds[index];
    const Bucket<E> bucket = parent.bucket(row, u32(parent_number), u32(in_parent));
    const u32 first_tile =
        level.first_tile(segment, u32(parent_number * level.fan_out + in_parent));
    const i64 tiles = level.tiles_of(segment);
    const u32 end = u32(parts.divide((part + 1) * tiles).quotient);
    for (u32 tile = u32(parts.divide(part * tiles).quotient); tile < end; ++tile) {
      auto here = g.afresh(tile);
      const u32 first = tile * kTile<E>, count = least(segment.length - first, kTile<E>);
      const Cursor cursor = level.cursors[row * level.tiles + first_tile + tile];
      local.dealer.prepare(here, level, index);
      local.gather.note_runs(here, local.dealer.words, bucket, cursor, first, first + count);
      E entries[kItems<E>] = {};
      local.gather.load(here, local.dealer.words, bucket, count, entries);
      local.dealer.deal(
          here, level, [&](int j, u32) SEL_INLINED { return entries[j]; },
          Share<kItems<E>>::of(here, count), count, level.ends_of(row, first_tile + tile, 0),
          row * level.length + segment.start + first);
    }
  }
};

} // namespace sel::sample_sort
