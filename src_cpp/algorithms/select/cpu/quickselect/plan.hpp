// host_quickselect: a thread encodes a row into its scratch, and selects there with Highway's
// VQSelect. Where host_adaptive_sort is faster, it sorts the row into the scratch instead, and
// reads the targets off. shortcuts-inl.hpp has the rows that need neither.
#pragma once

#include "algorithms/select/thresholds.hpp"
#include "algorithms/sort/cpu/adaptive_sort/plan.hpp"
#include "algorithms/sort/cpu/lanes/plan.hpp"

namespace sel::host_quickselect {

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_quickselect";

  bool sorts;
  host_adaptive_sort::SortSizes sorter;

  // An element's index is lost in the sort. And a sort of the whole array can share a long row
  // among threads, and take short rows in lanes.
  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    if (!has_many_targets(task, tuning)) return {true};
    return {!task.request.has_indices(), task.rows.length < tuning[host_split_length] &&
                                             !host_lanes::Strategy::suits_rows(task, tuning)};
  }

  Strategy(const Task<op::Select> &task, const Machine &machine)
      : RowSchedule(task, machine, false), sorter(task, machine.tuning, 1, true) {
    sorts = has_many_targets(task, machine.tuning);
    const i64 row_bytes = round_up(task.rows.length * task.key_bytes(), kWorkspaceAlignment);
    scratch_bytes = row_bytes + (sorts ? sorter.space(nullptr).bytes : 0);
  }

private:
  static bool has_many_targets(const Task<op::Select> &task, const Tuning &tuning) {
    return task.request.query.count > least<i64>(tuning[host_quickselect_targets], kHostTargets);
  }
};

} // namespace sel::host_quickselect
