// host_read_sorted: the ranks or quantiles of rows that have been sorted.
#pragma once

#include "algorithms/select/requests.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_read_sorted {

struct Strategy : OnHost {
  static constexpr auto kName = "host_read_sorted";

  static Fit fit(const Task<op::SelectSorted> &, const Machine &) { return {true}; }

  Strategy(const Task<op::SelectSorted> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine) {}
};

} // namespace sel::host_read_sorted
