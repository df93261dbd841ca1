// host_bracket: selection in a long row, in one read. The scratch first holds a sample, from which
// come two keys that enclose each wanted rank, and then the candidates between those keys. If a
// bracket misses its rank or its candidates overflow, radix select reads the row again.
// Up to kHostTargets targets share a read.
#pragma once

#include "algorithms/select/requests.hpp"
#include "algorithms/select/sample_size.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_bracket {

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_bracket";

  Sampling sampling;

  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length;
    // A sort counts narrow keys, and has a short row in the cache.
    const bool is_long = n >= tuning[host_split_length];
    const i64 most = is_long && task.key_bytes() > 2 ? tuning[host_bracket_targets]
                                                     : tuning[host_quickselect_targets];
    const bool is_counted = !is_long && task.key_bytes() == 1 && !task.request.has_indices();
    return {n >= kSubGroup,
            n >= tuning[host_bracket_length] && task.request.query.count <= most && !is_counted};
  }

  Strategy(const Task<op::Select> &task, const Machine &machine)
      : RowSchedule(task, machine, true),
        sampling(plan_sampling(task.rows.length, machine.tuning[sample_limit], std::nullopt,
                               machine.tuning)) {
    const i64 candidates = least(task.request.query.count, kHostTargets) * sampling.capacity;
    scratch_bytes = greatest(sampling.size, candidates) * task.key_bytes();
  }
};

} // namespace sel::host_bracket
