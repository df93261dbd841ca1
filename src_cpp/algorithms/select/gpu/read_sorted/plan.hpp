// read_sorted: the ranks or quantiles of rows that have been sorted, as they are where the targets
// are too many for a selection. It is one launch, and needs no workspace.
#pragma once

#include "algorithms/select/requests.hpp"
#include "core/task.hpp"

namespace sel::read_sorted {

struct Strategy {
  static constexpr auto kName = "read_sorted";

  static Fit fit(const Task<op::SelectSorted> &, const Machine &) { return {true}; }

  Strategy(const Task<op::SelectSorted> &, const Machine &) {}
};

} // namespace sel::read_sorted
