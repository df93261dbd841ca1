// The kernels that finish the rows of tiles.hpp: the merges, and the bits that bare keys have lost.
#pragma once

#include "algorithms/ragged/gpu/results.hpp"

namespace sel::ragged {

// The groups take every `groups`-th of so many jobs, a batch of one for each lane at a time. All
// items call wanted(job) for their lane's, and then work(g, job, lane) for each job that is.
template <class G, class Wanted, class Work>
SEL_DEVICE void for_each_wanted(G &group, u32 jobs, u32 groups, Wanted wanted, Work work) {
  for (u32 first = u32(group.index()); first < jobs; first += groups * kSubGroup) {
    const u32 job = first + group.lane() * groups;
    u32 lanes = group.ballot(job < jobs && wanted(job));
    group.barrier();
    for (; lanes != 0; lanes &= lanes - 1) {
      const u32 own = first + lowest_bit(lanes) * groups;
      G g = group.afresh(own);
      work(g, own, lowest_bit(lanes));
      g.barrier();
    }
  }
}

// Merge number `merge` of every row that needs it. Each half of a listed tile stands for the part
// of the merged run that will lie in its place.
template <class K, class E> struct MergeRuns {
  static constexpr int N = sample_sort::kItems<E> / 2;
  static constexpr u32 kPart = N * kGroup;
  static constexpr int kResident = sizeof(E) == 4 ? 6 : 4;

  RaggedRows<K> rows;
  OrderResults<K, E> results;
  TileList list;
  int merge;
  u32 groups;

  struct Local {
    MergeTile<Stored<K, E>, N, true> slots;
    // For each job of a batch: how many entries of the first run come before the part's begin, and
    // before its end.
    u32 from_first[2][kSubGroup];
  };

  template <class G> SEL_DEVICE void operator()(G &group, Local &local) const {
    if (list.counts->longest <= 2 * kPart << merge) return;
    const auto prepare = [&](u32 job) SEL_INLINED {
      const MergePart part = part_of(job);
      const int end = group.sub_group();
      if (end < 2 && part.count != 0)
        local.from_first[end][group.lane()] = merge_path(part, part.skipped + end * part.count);
      return part.count != 0;
    };
    for_each_wanted(group, 2 * list.counts->listed, groups, prepare,
                    [&](G &g, u32 job, int lane) SEL_INLINED { merge_part(g, local, job, lane); });
  }

private:
  struct MergePart {
    RowTile tile;
    u32 first_tile; // of the two runs
    u32 length_1, length_2;
    u32 skipped, count; // of the merged run's entries
  };

  SEL_FN MergePart part_of(u32 job) const {
    const SortedRuns<K, E> &runs = results.runs;
    const bool is_second_half = job >= list.counts->listed;
    const RowTile tile = list.tiles[is_second_half ? job - list.counts->listed : job];
    const u32 tiles = 1u << merge, first = tile.number & ~(2 * tiles - 1);
    const u32 skipped = (2 * (tile.number - first) + is_second_half) * kPart;
    const u32 total = merge < runs.merges_of(tile) ? runs.length(tile, first, 2 * tiles) : 0;
    return {tile,
            first,
            runs.length(tile, first, tiles),
            runs.length(tile, first + tiles, tiles),
            skipped,
            least(total - least(skipped, total), kPart)};
  }

  // How many of the merged run's first `count` entries come from the first run.
  SEL_FN u32 merge_path(const MergePart &part, u32 count) const {
    const auto run_1 = results.runs.run(part.tile, merge, part.first_tile);
    const u32 low = count - least(count, part.length_2), high = least(count, part.length_1);
    const u32 mirror = (results.runs.pitch << merge) + count - 1 - low;
    return low + partition_point(high - low,
                                 [&](u32 i) { return run_1.get(low + i) < run_1.get(mirror - i); });
  }

  template <class G> SEL_DEVICE void merge_part(G &g, Local &local, u32 job, int lane) const {
    const MergePart part = part_of(job);
    const auto run_1 = results.runs.run(part.tile, merge, part.first_tile);
    const u32 begin_1 = local.from_first[0][lane], count_1 = local.from_first[1][lane] - begin_1;
    const u32 begin_2 = (results.runs.pitch << merge) + part.skipped - begin_1;
    const int count = int(part.count);
    const auto share = Share<N>::of(g, count);
    Stored<K, E> entries[N];
    share.for_each([&](int j) SEL_INLINED {
      const u32 slot = least(share.slot(g, j), count - 1);
      entries[j] = run_1.get(slot < count_1 ? begin_1 + slot : begin_2 + slot - count_1);
    });
    share.for_each([&](int j) SEL_INLINED { local.slots[share.slot(g, j)] = entries[j]; });
    g.barrier();
    const bool has_entries = g.id() * N < count;
    if (has_entries) local.slots.merge(entries, 0, int(count_1), count, g.id() * N);
    g.barrier();
    if (has_entries) local.slots.store(entries, g.id() * N);
    g.barrier();
    const MergePart same = part_of(afresh(job, count_1));
    results.write_run(g, rows, local.slots, same.tile, merge + 1, same.first_tile, same.skipped,
                      count);
  }
};

// sample_sort's Restore, for each listed tile that has lost bits.
template <class K> struct RestoreTiles {
  RaggedRows<K> rows;
  K *values;
  TileList list;
  u32 groups;

  using Local = sample_sort::Restorer<K>;

  template <class G> SEL_DEVICE void operator()(G &group, Local &restorer) const {
    for_each_wanted(
        group, list.counts->listed, groups,
        [&](u32 number) { return sample_sort::loses_bits(list.tallies[number]); },
        [&](G &g, u32 number, int) SEL_INLINED {
          const RowTile tile = list.tiles[number];
          restorer.restore(g, rows.stretch(tile.row_start, tile.row_length),
                           list.tallies + number - tile.number, tile.number, tile.number + 1,
                           values + tile.row_start, 1);
        });
  }
};

} // namespace sel::ragged
