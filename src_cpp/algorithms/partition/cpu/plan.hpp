// host_partition: what partition does on a GPU. A thread moves a block of keys one class at a time,
// by compressing vectors.
#pragma once

#include "algorithms/partition/requests.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_partition {

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_partition";

  static Fit fit(const Task<op::Partition> &task, const Machine &) {
    return {task.request.pivot_count <= op::Partition::kMaxPivots};
  }

  Strategy(const Task<op::Partition> &task, const Machine &machine)
      : RowSchedule(task, machine, true) {}
};

} // namespace sel::host_partition
