// run_lengths: the runs of equal elements in a sorted row, which is cut into chunks. CountRuns
// counts the runs that start in each chunk, and sums those counts. Once the total has sized the
// results, WriteRuns finds the same starts again and writes each run in its place. Neither has a
// workspace.
#pragma once

#include "algorithms/unique/requests.hpp"
#include "core/task.hpp"

namespace sel::run_lengths {

struct Strategy {
  static constexpr auto kName = "run_lengths";

  template <OneOf<op::CountRuns, op::WriteRuns> R>
  static Fit fit(const Task<R> &, const Machine &) {
    return {true};
  }

  template <class R> Strategy(const Task<R> &, const Machine &) {}
};

} // namespace sel::run_lengths
