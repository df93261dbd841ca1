// The first kernel. A sub-group goes through its share of the rows in *rounds*. A round lists any
// long rows at its start for tiles.hpp, and then sorts as many short rows as the lanes hold.
//
// Those rows are one stretch of the array, so they pass through local memory in their own layout,
// and all loads and stores coalesce. A row of n elements gets ceil(n / N) neighbouring lanes. Each
// sorts its N in registers, and then pairs of runs merge within each row.
#pragma once

#include "algorithms/ragged/gpu/load.hpp"
#include "primitives/gpu/merge_tile.hpp"
#include "primitives/gpu/settings_afresh.hpp"
#include "primitives/gpu/walk.hpp"

namespace sel::ragged {

// It is odd, so that the lanes of a row start in different banks of local memory.
template <class E> constexpr int kLaneItems = lane_items(sizeof(E)) + 1;

// Each lane has two jobs in a round. Lane l holds the bounds of the row first_row + l, and it sorts
// a part of whichever row has been given that lane.
struct RowRound {
  // The same in all lanes.
  u32 first_row;
  int listed, rows; // the first `listed` of the rows are long
  u32 start;        // of the short rows, in the array
  int elements;     // that they have
  int first_slot;   // where they lie in local memory

  struct RowBounds {
    int offset; // from the round's start
    u32 length;
  } own_row;

  // The row that this lane helps to sort. For an idle lane, its length is 0.
  struct LanePart : RowBounds {
    int lane;            // that holds the row's bounds
    int member, members; // among the row's lanes
  } part;
};

// `Results` is one of the types in results.hpp.
template <class K, class E, class Results> struct SortShortRows {
  static constexpr int N = kLaneItems<E>;
  static constexpr int kLoads = N - 1; // a round has at most so many elements for each lane
  static constexpr int kResident = sizeof(E) == 4 ? 4 : 3;

  RaggedRows<K> rows;
  Results results;
  OnChipSizes sizes;
  TileList list;

  using Local = MergeTile<E, N>;

  template <class G> SEL_DEVICE void operator()(G &group, Local &local) const {
    const i64 from = Walker::number(group) * sizes.share, to = from + sizes.share;
    results.write_outside(group, rows, from, to, sizes.row_weight);
    u32 first_row = u32(sub_group_partition_point(group, rows.count, [&](i64 row) {
      return rows.work_before(row, sizes.row_weight) < from;
    }));
    for (u32 turn = 0;; ++turn) {
      G g = group.afresh(turn);
      const RowRound round = next_round(g, first_row, to);
      if (round.rows == 0) return;
      first_row += round.rows;
      SortShortRows own = *this;
      make_afresh(turn, own.rows.codec, own.rows.step);
      own.results.renew(turn);
      const bool loses_bits = round.elements != 0 && own.load(g, local, round);
      g.sub_barrier();
      sort(g, local, round, own.results.kept());
      own.results.write_round(g, own.rows, local, round, loses_bits);
      g.sub_barrier();
    }
  }

private:
  static constexpr int kFew = 4; // rounds of rows up to this length have a network of their own

  // The number of lanes before the first one with this condition.
  template <class G> static SEL_DEVICE int lanes_before(G &g, bool condition) {
    return lowest_bit(g.ballot(condition) | ~low_bits(kSubGroup));
  }

  // The sub-group's rows are those that begin before `to` of the work.
  template <class G> SEL_DEVICE RowRound next_round(G &g, u32 first_row, i64 to) const {
    const i64 row = least(i64(first_row) + g.lane(), rows.count);
    const u32 begin = u32(rows.starts[row]), end = u32(rows.starts[least(row + 1, rows.count)]);
    const u32 length = end - begin;
    const bool is_own = (row < rows.count) & (begin + row * sizes.row_weight < to);
    const bool is_long = length > u32(sizes.short_length);
    const int lanes = is_own && !is_long ? int(length + N - 1) / N : 0;
    const int lanes_up_to = sub_group_scan(g, lanes);

    RowRound round{first_row, lanes_before(g, !(is_own & is_long))};
    round.start = g.shuffle(begin, round.listed % kSubGroup);
    const bool fits = (lanes_up_to <= kSubGroup) & (end - round.start <= kLoads * kSubGroup);
    round.rows = lanes_before(g, g.lane() >= round.listed && (!is_own | is_long | !fits));
    if (g.lane() < round.listed) list_tiles(g, {u32(row), begin, length, 0});
    const u32 round_end = g.shuffle(end, greatest(round.rows - 1, 0));
    round.elements = round.listed < round.rows ? int(round_end - round.start) : 0;
    round.first_slot = g.sub_group() * kSubGroup * N;
    round.own_row = {int(begin - round.start), length};

    // A search for the row that this lane is given to.
    int holder = 0;
#pragma unroll
    for (int step = kSubGroup / 2; step > 0; step /= 2)
      holder += g.shuffle(lanes_up_to, holder + step - 1) <= g.lane() ? step : 0;
    const int members = g.shuffle(lanes, holder);
    const int member = g.lane() - g.shuffle(lanes_up_to, holder) + members;
    const RowRound::RowBounds bounds{g.shuffle(round.own_row.offset, holder),
                                     g.shuffle(length, holder)};
    if (holder < round.rows && member < members) round.part = {bounds, holder, member, members};
    return round;
  }

  template <class G> SEL_DEVICE void list_tiles(G &g, RowTile tile) const {
    const u32 tiles = (tile.row_length - 1) / tile_of(sizeof(E)) + 1;
    if (tiles > 1) g.global_max(&list.counts->longest, tile.row_length);
    if (tiles > 1 && !Results::kMerges) return;
    RowTile *const listed = list.tiles + g.global_add(&list.counts->listed, tiles);
    for (; tile.number < tiles; ++tile.number) listed[tile.number] = tile;
  }

  // Returns whether any element has bits that its key has lost.
  template <class G> SEL_DEVICE bool load(G &g, Local &local, const RowRound &round) const {
    constexpr int kStretch = Share<kLoads>::kStretch;
    const Share<kLoads> share{(round.elements + kStretch - 1) / kStretch,
                              (round.elements - g.lane() + kSubGroup - 1) / kSubGroup};
    // What follows the last group of a slice has never been written.
    const bool may_overread = u32(rows.starts[rows.count]) - round.start >= kLoads * kSubGroup;
    E entries[kLoads];
    const Tally tally = load_entries(
        g, rows, share, round.start + g.lane(), [](int j) { return j * kSubGroup; }, round.start,
        may_overread, results.needs_bits(rows), entries);
    share.for_each([&](int j) SEL_INLINED {
      local[round.first_slot + g.lane() + j * kSubGroup] = entries[j];
    });
    return sample_sort::loses_bits(tally);
  }

  // Finds the first `kept` of each row's order. It ends with a barrier.
  template <class G>
  static SEL_DEVICE void sort(G &g, Local &local, const RowRound &round, u32 kept) {
    const RowRound::LanePart &part = round.part;
    const int longest = int(g.max(part.length)), length = int(part.length);
    const int row_slot = round.first_slot + part.offset, first = row_slot + part.member * N;
    const int real = length - part.member * N;
    E entries[N];
    const E *const unsorted = &local[first];
#pragma unroll
    for (int j = 0; j < N; ++j) entries[j] = unsorted[j];
#pragma unroll
    for (int j = 0; j < N; ++j) entries[j] = j < real ? entries[j] : E::last();
    if (longest <= kFew) {
      sort_network<0, kFew>(entries, OrderByLess{});
    } else {
      sort_network<0, N>(entries, OrderByLess{});
    }
    // The entries that a lane produces in a merge. A small k needs fewer than N.
    const int each = kIndexed<E> && kept < N - 1 ? int(round_up(kept, Local::kStep)) : N;
    int stored = real;
    for (int run = 1;; run *= 2) {
      g.sub_barrier();
      E *const own = &local[first];
#pragma unroll
      for (int j = 0; j < N; ++j) {
        if (j < stored) own[j] = entries[j];
      }
      g.sub_barrier();
      if (run * N >= longest) break;
      const int pair = part.member & ~(2 * run - 1);
      const int skipped = (part.member - pair) * N;
      const bool merges = (pair + run < part.members) & (u32(skipped) < kept);
      stored = merges ? least(real, each) : 0;
      if (merges) {
        local.merge(entries, row_slot + pair * N, row_slot + (pair + run) * N,
                    row_slot + least((pair + 2 * run) * N, length), skipped, each);
      }
    }
  }
};

} // namespace sel::ragged
