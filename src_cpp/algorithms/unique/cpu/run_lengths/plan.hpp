// host_run_lengths: what run_lengths does on a GPU. A thread finds the starts of runs 64 elements
// at a time.
#pragma once

#include "algorithms/unique/requests.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_run_lengths {

struct Strategy : OnHost {
  static constexpr auto kName = "host_run_lengths";

  template <OneOf<op::CountRuns, op::WriteRuns> R>
  static Fit fit(const Task<R> &, const Machine &) {
    return {true};
  }

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine) : OnHost(task.rows.length, machine) {}
};

} // namespace sel::host_run_lengths
