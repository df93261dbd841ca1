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

struct Strategy {
  static constexpr auto kName = "group_by_label";

  // With many groups, an atomic for each element is most of the work. So where there is room, the
  // count keeps what its atomics returned, each element's turn in its group, and the move needs
  // none.
  bool keeps_turns;

  static Fit fit(const Task<op::GroupByLabel> &task, const Machine &) {
    return {task.request.fits(task.rows.length)};
  }

  Strategy(const Task<op::GroupByLabel> &task, const Machine &machine)
      : keeps_turns(task.request.groups > machine.tuning[seated_groups] && task.request.elements &&
                    task.request.moved_bytes() >= int(sizeof(u32))) {}

  i64 workspace_bytes(const Task<op::GroupByLabel> &task) const {
    return keeps_turns ? task.rows.length * i64(sizeof(u32)) : 0;
  }
};

} // namespace sel::group_by_label
