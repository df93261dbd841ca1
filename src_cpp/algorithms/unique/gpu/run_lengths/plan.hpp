// runs: the runs of equal elements in a sorted row, which is cut into chunks. CountRuns counts the
// runs that start in each chunk, and sums those counts. Once the total has sized the results,
// WriteRuns finds the same starts again and writes each run in its place. Neither has a workspace.
#pragma once

#include "primitives/cpu/schedule.hpp"

namespace sel::runs {

template <class R>
concept Operation = OneOf<R, op::CountRuns, op::WriteRuns>;

struct Strategy {
  static constexpr auto kName = "items";

  template <Operation R> static Fit fit(const Task<R> &, const Machine &) { return {true}; }

  template <class R> Strategy(const Task<R> &, const Machine &) {}
};

struct HostStrategy : OnHost {
  static constexpr auto kName = "host_items";

  template <Operation R> static Fit fit(const Task<R> &, const Machine &) { return {true}; }

  template <class R>
  HostStrategy(const Task<R> &task, const Machine &machine) : OnHost(task.rows.length, machine) {}
};

} // namespace sel::runs
