// group_by_label: a counting sort of one row by its labels. The labels are read twice: to count
// each group, and, once the sums of those counts have given it a stretch, to move its elements
// there.
//
// If the labels change in between, some places get any value. None is written out of range.
#pragma once

#include "algorithms/groups/requests.hpp"
#include "algorithms/groups/thresholds.hpp"
#include "core/task.hpp"

namespace sel::group_by_label {

constexpr int kDealItems = kPolicy.pass_items(sizeof(u32)), kDealTile = kDealItems * kGroup;
constexpr int kMostSeats = least(2 * kDealTile, 4096);

struct Space {
  u32 *turns;
  u32 *totals; // of the chunks
  i64 bytes;
};

struct Strategy {
  static constexpr auto kName = "group_by_label";

  bool seats_all; // see deal.hpp
  // Otherwise an atomic for each element is most of the work. So where there is room, the count
  // keeps what its atomics returned, each element's turn in its group, and the move needs none.
  bool keeps_turns;
  i64 chunk; // of the counts, for each work-group that sums them

  static Fit fit(const Task<op::GroupByLabel> &task, const Machine &) {
    return {task.request.fits(task.rows.length)};
  }

  Strategy(const Task<op::GroupByLabel> &task, const Machine &machine)
      : seats_all(task.request.groups <= least<i64>(machine.tuning[seated_groups], kMostSeats)),
        keeps_turns(!seats_all && task.request.elements &&
                    task.request.moved_bytes() >= int(sizeof(u32))),
        chunk(greatest(machine.tuning[summed_groups],
                       ceil_div(task.request.groups, machine.busy_groups()))) {}

  Space space(const Task<op::GroupByLabel> &task, void *base) const {
    Arena arena(base);
    return {arena.take<u32>(keeps_turns ? task.rows.length : 0),
            arena.take<u32>(ceil_div(task.request.groups, chunk)), arena.bytes()};
  }

  i64 workspace_bytes(const Task<op::GroupByLabel> &task) const {
    return space(task, nullptr).bytes;
  }
};

} // namespace sel::group_by_label
