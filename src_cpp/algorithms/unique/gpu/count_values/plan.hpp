// count_values: unique by counting, as unique/value_bins.hpp describes. A group tallies one slice
// of the bins, as many as fit in its local memory, so each part is read once for every slice.
#pragma once

#include "algorithms/unique/thresholds.hpp"
#include "algorithms/unique/value_bins.hpp"
#include "core/counter.hpp"

namespace sel::count_values {

constexpr int kSliceBins = kLocalBytes / sizeof(u32);
constexpr int kListedBins = 64; // by one item

struct Space {
  Counter *tallies;
  i64 *offsets; // in the results, for each item that lists bins
  i64 bytes;
};

struct Strategy {
  static constexpr auto kName = "count_values";

  i64 slices;
  i64 parts;

  static Fit fit(const Task<op::CountValues> &, const Machine &) { return {true}; }

  Strategy(const Task<op::CountValues> &task, const Machine &machine)
      : slices(ceil_div(task.request.bins, kSliceBins)) {
    const i64 worthwhile = ceil_div(task.rows.length, machine.tuning[count_values_part]);
    const i64 filling = machine.tuning[count_values_waves] * machine.busy_groups() / slices;
    parts = greatest(least(worthwhile, filling), fewest_parts(task));
  }

  static Space space(const Task<op::CountValues> &task, void *base) {
    Arena arena(base);
    Counter *tallies = arena.take<Counter>(task.request.bins);
    i64 *offsets = arena.take<i64>(ceil_div(task.request.bins, kListedBins) + 1);
    return {tallies, offsets, arena.bytes()};
  }

  static i64 workspace_bytes(const Task<op::CountValues> &task) {
    return space(task, nullptr).bytes;
  }
};

} // namespace sel::count_values
