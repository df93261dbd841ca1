// bitonic: selection in rows that are too long for one item's network, but fit in the registers of
// a sub-group. A team of lanes sorts the row: each sorts its share, and then pairs of runs merge
// across the lanes. Any number of targets is then read off, at the same cost whatever the data.
// It is one launch, and needs no workspace.
#pragma once

#include "core/task.hpp"
#include "kernels/teams.hpp"

namespace sel::bitonic {

struct Strategy {
  static constexpr auto kName = "bitonic";
  static constexpr int kItemStep = 4; // kernels exist for the multiples of this, to pad little

  int size;  // lanes to a row
  int items; // keys to a lane: more than half of what it could hold

  // It sorts bare keys, so an index takes a slow second look at the row.
  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const int bytes = task.key_bytes();
    const i64 n = task.rows.length;
    const i64 for_each_target = bytes == 1   ? tuning.byte_bitonic_length
                                : bytes == 8 ? tuning.wide_bitonic_length
                                             : tuning.bitonic_length;
    return {n <= kSubGroup * kPolicy.team_items(bytes),
            !task.request.has_indices() && n <= for_each_target * task.request.query.count};
  }

  Strategy(const Task<op::Select> &task, const Machine &) {
    const int most = kPolicy.team_items(task.key_bytes());
    size = team_for(task.rows.length, most);
    items = int(round_up(greatest<i64>(ceil_div(task.rows.length, size), most / 2 + 1), kItemStep));
  }
};

} // namespace sel::bitonic
