// host_sort: Highway's VQSort on keys, or on keys packed with their indices. It is not stable, and
// need not be: equal keys are equal values, and no two packed entries are equal.
// Threads that share a row first deal it into buckets between sampled splitters.
// Bytes are counted instead.
#pragma once

#include "simd/schedule.hpp"

namespace sel::host_sort {

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_sort";

  static Fit fit(const Task<op::Sort> &, const Machine &) { return {true}; }

  // Keys are sorted in the results, and so are 8-byte entries if the indices are as wide.
  Strategy(const Task<op::Sort> &task, const Machine &machine) : RowSchedule(task, machine, true) {
    if (!task.request.has_indices() || task.key_bytes() == 1) return;
    const i64 entry_bytes = packs_narrow(task) || sorts_coarsely(task) ? 8 : 16;
    if (entry_bytes == 16 || !task.request.has_wide_indices())
      scratch_bytes = task.rows.length * entry_bytes;
  }
};

} // namespace sel::host_sort
