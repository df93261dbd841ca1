// top_p_bisect: keep_top for short rows. A team holds a row in its registers, and finds the key of
// its cut a bit at a time, and then the index. It is one launch, and needs no workspace.
#pragma once

#include "algorithms/top_p/requests.hpp"
#include "algorithms/top_p/thresholds.hpp"
#include "core/task.hpp"
#include "primitives/gpu/teams.hpp"

namespace sel::top_p_bisect {

struct Strategy {
  static constexpr auto kName = "top_p_bisect";

  int size; // items to a row

  static Fit fit(const Task<op::KeepTop> &task, const Machine &machine) {
    const i64 n = task.rows.length;
    return {n <= kGroup * kPolicy.top_p_bisect_items(task.key_bytes()),
            n <= machine.tuning[top_p_bisect_length]};
  }

  Strategy(const Task<op::KeepTop> &task, const Machine &)
      : size(team_for(task.rows.length, kPolicy.top_p_bisect_items(task.key_bytes()))) {}
};

} // namespace sel::top_p_bisect
