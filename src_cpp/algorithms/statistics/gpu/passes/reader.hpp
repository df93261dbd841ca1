// A group makes one pass over its part of a panel.
#pragma once

#include "algorithms/statistics/gpu/passes/tile.hpp"

namespace sel::statistics {

// A group takes every `parts`-th tile of each slice.
struct PanelPart {
  int number, parts;
  u32 *survivors; // [slice][Panel::survivor_room]
  bool is_backwards;
};

// Empties the bins, or marks those that are to be listed. It ends with a barrier.
template <class G, class Goal> SEL_DEVICE void prepare_pass(const Panel<G, Goal> &panel) {
  PanelLocal<Goal> &local = panel.local;
  const int item = panel.members.item;
#pragma unroll
  for (int j = 0; j <= local.kBins / kGroup; ++j) local.counts[j * kGroup + item] = 0;
  if (panel.is_leader() && panel.own().pass.keeps_survivors) local.survivors[item] = 0;
  if (local.header.kind != PassKind::list) {
    if (panel.has_masses()) return local.masses.clear(panel.g, item, local.kMassBins);
  } else {
    panel.g.barrier();
    if (panel.has_search() && local.searches[item].claims && local.searches[item].owner == item)
      local.counts[panel.word_of(local.searches[item].bin)] = panel.kClaimed + item;
  }
  panel.g.barrier();
}

// Returns what this item found. A barrier must come before the bins or the list are used.
template <class G, class Goal>
SEL_DEVICE typename Goal::Reading read_part(const Panel<G, Goal> &whole, const Goal &goal,
                                            const PanelPart &part) {
  using Tile = PanelTile<G, Goal>;
  prepare_pass(whole);
  typename Goal::Reading reading;
  for (u32 turn = 0;; ++turn) {
    const Panel<G, Goal> panel = whole.afresh(turn);
    const SliceState<Goal> &own = panel.own();
    Slice slice = own.slice;
    const bool wants_survivors = own.pass.reads_survivors && panel.survivor_room != 0;
    const u32 listed = wants_survivors ? panel.local.survivors[panel.members.row] : 0;
    const bool has_survivors = wants_survivors && listed <= panel.survivor_room;
    if (has_survivors) slice.first = 0, slice.length = listed;

    const int size = Tile::N * panel.members.size;
    const i64 done = (has_survivors ? turn : part.number + i64(turn) * part.parts) * size;
    const bool has_tile = own.pass.is_active && done < slice.length;
    // The vote also brings a sub-group together again, after the loops over its hits.
    if (panel.g.ballot(has_tile) == 0) return reading;
    if (!has_tile) continue;
    u32 *survivors = part.survivors + i64(panel.members.row) * panel.survivor_room;
    const i64 start = part.is_backwards ? ((slice.length - 1) & -i64(size)) - done : done;
    const typename Tile::Portion portion(panel.slices, slice, start, panel.members.member,
                                         panel.members.size,
                                         {has_survivors ? survivors : panel.slices.order});
    Tile(panel, goal, portion, reading).take(survivors);
  }
}

} // namespace sel::statistics
