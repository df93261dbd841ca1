// host_count_values: unique by counting, as unique/value_bins.hpp describes. Each part has a whole
// table.
#pragma once

#include "algorithms/unique/thresholds.hpp"
#include "algorithms/unique/value_bins.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_count_values {

struct Strategy : OnHost {
  static constexpr auto kName = "host_count_values";

  static constexpr int kCopies = 4; // of a small table, for tally_bins

  i64 parts;
  i64 pitch; // from one copy to the next, in bins
  int copies;

  static Fit fit(const Task<op::CountValues> &, const Machine &) { return {true}; }

  Strategy(const Task<op::CountValues> &task, const Machine &machine)
      : OnHost(task.rows.length, machine),
        pitch(round_up(task.request.bins, kCacheLine) + kCacheLine / sizeof(u32)),
        copies(task.request.bins <= machine.tuning[host_copied_bins] ? kCopies : 1) {
    const i64 affordable = workspace_budget(task, machine.tuning) / part_bytes();
    const i64 worthwhile = task.rows.length / task.request.bins;
    parts = greatest(least<i64>(threads, least(affordable, worthwhile)),
                     count_values::fewest_parts(task));
  }

  i64 part_bytes() const { return copies * pitch * i64(sizeof(u32)); }
  i64 workspace_bytes(const Task<op::CountValues> &) const { return parts * part_bytes(); }
};

} // namespace sel::host_count_values
