// run_lengths: the runs of equal elements in a sorted row, which is cut into chunks. CountRuns
// counts the runs that start in each chunk, and sums those counts. Once the total has sized the
// results, WriteRuns finds the same starts again and writes each run in its place. The inverse of a
// very long row goes back to its elements through primitives/gpu/unsort.hpp.
#pragma once

#include "algorithms/unique/requests.hpp"
#include "primitives/gpu/unsort_plan.hpp"

namespace sel::run_lengths {

struct Strategy {
  static constexpr auto kName = "run_lengths";

  std::optional<UnsortPlan> unsort;

  template <OneOf<op::CountRuns, op::WriteRuns> R>
  static Fit fit(const Task<R> &, const Machine &) {
    return {true};
  }

  Strategy(const Task<op::CountRuns> &, const Machine &) {}
  Strategy(const Task<op::WriteRuns> &task, const Machine &machine)
      : unsort(task.request.inverse ? UnsortPlan::of(task, machine) : std::nullopt) {}

  BlockSizes workspace_bytes(const Task<op::WriteRuns> &task) const {
    return unsort ? unsort->space(task.rows, {}).bytes : BlockSizes{};
  }
};

} // namespace sel::run_lengths
