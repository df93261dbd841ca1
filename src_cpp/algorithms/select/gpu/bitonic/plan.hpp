// bitonic: selection in rows that are too long for one item's network, but fit in the registers of
// a sub-group. A team of lanes sorts the row: each sorts its share, and then pairs of runs merge
// across the lanes. Any number of targets is then read off, at the same cost whatever the data.
// It is one launch, and needs no workspace.
#pragma once

#include "algorithms/select/requests.hpp"
#include "algorithms/select/thresholds.hpp"
#include "core/task.hpp"
#include "primitives/gpu/teams.hpp"

namespace sel::bitonic {

// Kernels exist for several numbers of keys to a lane, so that rows are padded little.
constexpr int next_items(int items) { return items + (items < 32 ? 4 : 8); }
constexpr int fewest_items(int key_bytes) { return next_items(kPolicy.team_items(key_bytes) / 2); }

struct Strategy {
  static constexpr auto kName = "bitonic";

  int size;  // lanes to a row
  int items; // keys to a lane

  // It sorts bare keys, so an index takes a slow second look at the row.
  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const int bytes = task.key_bytes();
    const i64 n = task.rows.length;
    const i64 for_each_target = bytes == 1   ? tuning[byte_bitonic_length]
                                : bytes == 8 ? tuning[wide_bitonic_length]
                                             : tuning[bitonic_length];
    if (n > kSubGroup * kPolicy.team_items(bytes)) return {false};
    // All lanes work on each target, which for many takes longer than the sort.
    const int targets = task.request.query.count;
    return {true, !task.request.has_indices() && n <= for_each_target * targets &&
                      targets <= tuning[bitonic_targets]};
  }

  Strategy(const Task<op::Select> &task, const Machine &machine) {
    const int bytes = task.key_bytes();
    const bool deep = task.rows.are_columns() && task.rows.count >= machine.tuning[item_rows];
    size = team_for(task.rows.length, (deep ? kPolicy.column_items : kPolicy.team_items)(bytes));
    items = fewest_items(bytes);
    while (size * items < task.rows.length) items = next_items(items);
  }
};

} // namespace sel::bitonic
