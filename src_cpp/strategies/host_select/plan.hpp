// host_select: a thread encodes a row into its scratch, and selects there with Highway's VQSelect.
// Where host_sort is faster, it sorts the row into the scratch instead, and reads the targets off.
#pragma once

#include "strategies/host_lanes/plan.hpp"
#include "strategies/host_sort/plan.hpp"

namespace sel::host_select {

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_select";

  bool sorts;           // every row
  bool sorts_presorted; // a row that seems to be in order, or in reverse order
  i64 row_bytes;        // of the scratch, ahead of the sort's own
  host_sort::Sizes sorter;

  // A sort of the whole array can share a long row among threads, and take short rows in lanes.
  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    return {true,
            !has_many_targets(task, tuning) || (task.rows.length < tuning.host_split_length &&
                                                !host_lanes::Strategy::suits_rows(task, tuning))};
  }

  // An element's index is lost in the sort. Only a query of one target asks for it.
  Strategy(const Task<op::Select> &task, const Machine &machine)
      : RowSchedule(task, machine, false), sorter(task, machine.tuning, 1, true) {
    const i64 n = task.rows.length;
    sorts_presorted = !task.request.has_indices() && n >= host_sort::kProbedLength;
    sorts = has_many_targets(task, machine.tuning) || (sorts_presorted && task.key_bytes() == 1);
    row_bytes = round_up(n * task.key_bytes(), kWorkspaceAlignment);
    scratch_bytes = row_bytes + (sorts || sorts_presorted ? sorter.space(nullptr).bytes : 0);
  }

private:
  static bool has_many_targets(const Task<op::Select> &task, const Tuning &tuning) {
    return task.request.query.count > least<i64>(tuning.host_select_targets, kHostTargets);
  }
};

} // namespace sel::host_select
