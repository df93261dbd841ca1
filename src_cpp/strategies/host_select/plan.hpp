// host_select: a thread encodes a row into its scratch, and selects there with Highway's VQSelect.
// For many targets it sorts there.
#pragma once

#include "simd/schedule.hpp"

namespace sel::host_select {

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_select";

  bool sorts;

  // In a long row, host_sort has better ways to sort.
  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    return {true, !has_many_targets(task, machine) ||
                      task.rows.length < machine.tuning.host_split_length};
  }

  Strategy(const Task<op::Select> &task, const Machine &machine)
      : RowSchedule(task, machine, false), sorts(has_many_targets(task, machine)) {
    scratch_bytes = task.rows.length * task.key_bytes();
  }

private:
  static bool has_many_targets(const Task<op::Select> &task, const Machine &machine) {
    return task.request.query.count > least<i64>(machine.tuning.host_select_targets, kHostTargets);
  }
};

} // namespace sel::host_select
