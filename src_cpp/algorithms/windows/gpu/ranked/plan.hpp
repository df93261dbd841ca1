// ranked: rolling windows that fit on chip. A group sorts a tile once, for all the windows in
// it. A window is then a set of ranks, a bit for each, and its element of rank k is the one at the
// set's k-th bit. The sets are not stored: each is put together, 128 ranks at a time, from a few
// lines of a table. tile.hpp has the sort and the table, members.hpp the search in a set, and
// launch.hpp says what the lines mean.
#pragma once

#include "algorithms/windows/requests.hpp"
#include "algorithms/windows/thresholds.hpp"
#include "core/task.hpp"

namespace sel::ranked {

constexpr int kItems = 8;
constexpr int kTile = kGroup * kItems;
constexpr int kWords = kTile / 32;
constexpr int kLines = kWords + 1 + 32; // they fill the local memory

struct Strategy {
  static constexpr auto kName = "ranked";

  static Fit fit(const Task<op::Roll> &task, const Machine &machine) {
    const i64 size = task.request.axis.size;
    return {size <= kTile, size <= machine.tuning[ranked_window]};
  }

  Strategy(const Task<op::Roll> &, const Machine &) {}
};

} // namespace sel::ranked
