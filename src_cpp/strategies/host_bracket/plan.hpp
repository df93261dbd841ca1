// host_bracket: selection in a long row, in one read. The scratch first holds a sample, from which
// come two keys that enclose each wanted rank, and then the candidates between those keys. If a
// bracket misses its rank or its candidates overflow, radix select reads the row again.
// Up to kHostTargets targets share a read.
#pragma once

#include "core/sample_size.hpp"
#include "simd/schedule.hpp"

namespace sel::host_bracket {

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_bracket";

  Sampling sampling;

  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    return {task.rows.length >= kSubGroup,
            task.rows.length >= machine.tuning.host_bracket_length &&
                task.request.query.count <= machine.tuning.host_bracket_targets};
  }

  Strategy(const Task<op::Select> &task, const Machine &machine)
      : RowSchedule(task, machine, true),
        sampling(plan_sampling(task.rows.length, machine.tuning.sample_limit, std::nullopt,
                               machine.tuning)) {
    const i64 candidates = least(task.request.query.count, kHostTargets) * sampling.capacity;
    scratch_bytes = greatest(sampling.size, candidates) * task.key_bytes();
  }
};

} // namespace sel::host_bracket
