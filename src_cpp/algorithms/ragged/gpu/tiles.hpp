// The second kernel. Groups take the listed tiles in turn, and sort each in local memory.
#pragma once

#include "algorithms/ragged/gpu/short_rows.hpp"
#include "primitives/gpu/bin_sort.hpp"

namespace sel::ragged {

template <class K, class E, class Results> struct SortTiles {
  static constexpr int N = sample_sort::kItems<E>;
  static constexpr int kResident = sizeof(E) == 4 ? 4 : sizeof(E) == 8 ? 2 : 3;

  RaggedRows<K> rows;
  Results results;
  TileList list;
  u32 groups;

  struct Local {
    BinSort<E, N> sorter;
    Tally tallies[kSubGroups];
    u32 next;
  };

  template <class G> SEL_DEVICE void operator()(G &group, Local &local) const {
    constexpr u32 kTile = N * kGroup;
    for (u32 number = u32(group.index()); number < list.counts->listed; number = local.next) {
      G g = group.afresh(number);
      const u32 next = g.id() == 0 ? groups + g.global_add(&list.counts->taken, 1) : 0;
      const RowTile tile = list.tiles[number];
      const u32 first = tile.row_start + tile.number * kTile;
      const int count = int(least(tile.row_length - tile.number * kTile, kTile));
      const auto share = Share<N>::of(g, count);
      E entries[N] = {};
      const auto offset = [&](int j) SEL_INLINED { return share.slot(g, j) - share.slot(g, 0); };
      const Tally tally = load_entries(g, rows, share, first + share.slot(g, 0), offset, first,
                                       count == kTile, results.needs_bits(rows), entries);
      if (g.lane() == 0) local.tallies[g.sub_group()] = tally;
      local.sorter.sort(g, entries, count);

      const Tally sum = kIndexed<E> ? 0 : sample_sort::sum_of(local.tallies);
      if (g.id() == 0) local.next = next, list.tallies[number] = sum;
      results.write_tile(g, rows, local.sorter.tile, list.tiles[afresh(number, count)], count,
                         sample_sort::loses_bits(sum));
      g.barrier();
    }
  }
};

// Sorts the short rows, and then the tiles of the others.
template <class E, class K, class Results, class B>
void launch_on_chip(B &backend, const RaggedRows<K> &rows, const Results &results,
                    const OnChipSizes &sizes, const TileList &list) {
  const bool may_list = rows.length > sizes.short_length;
  if (may_list) backend.zero(list.counts, sizeof(TileList::TileCounts));
  launch_walkers(backend, SortShortRows<K, E, Results>{rows, results, sizes, list},
                 sizes.sub_groups);
  if (may_list)
    backend.groups(SortTiles<K, E, Results>{rows, results, list, u32(sizes.groups)}, sizes.groups,
                   kGroup);
}

} // namespace sel::ragged
