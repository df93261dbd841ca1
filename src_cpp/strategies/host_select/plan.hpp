// host_select: a thread encodes a row into its scratch, and selects there with Highway's VQSelect.
#pragma once

#include "simd/schedule.hpp"

namespace sel::host_select {

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_select";

  static Fit fit(const Task<op::Select> &, const Machine &) { return {true}; }

  Strategy(const Task<op::Select> &task, const Machine &machine)
      : RowSchedule(task, machine, false) {
    scratch_bytes = task.rows.length * task.key_bytes();
  }
};

} // namespace sel::host_select
