// slide: short rolling windows. An item keeps a window sorted in its registers, and slides it over
// a few results: at each step one key leaves and one enters. Keys and results pass through local
// memory, so that loads and stores coalesce for rows and columns alike. Several quantiles share the
// loads, but each slides the windows again.
#pragma once

#include "algorithms/windows/rolling.hpp"

namespace sel::slide {

constexpr int kLongestWindow = 48;
constexpr int kMostRows = 32; // that share a group

// An item's results. An odd number spreads the items over the banks of local memory.
constexpr int run_of(int key_bytes) { return key_bytes == 8 ? 3 : 7; }

struct Strategy {
  static constexpr auto kName = "slide";

  int team;   // the items that share a piece of a row
  i64 pieces; // to a row

  static Fit fit(const Task<op::Roll> &task, const Machine &) {
    return {!task.request.mask && task.request.axis.size <= kPolicy.slide_items(task.key_bytes())};
  }

  Strategy(const Task<op::Roll> &task, const Machine &) {
    const Rows &rows = task.rows;
    const i64 runs = ceil_div(rows.length, run_of(task.key_bytes()));
    const i64 side_by_side = rows.are_columns() || rows.out_step != 1 ? rows.count : 1;
    const u64 wanted = clamped<i64>(least(runs, kGroup / side_by_side), kGroup / kMostRows, kGroup);
    team = int(std::bit_ceil(wanted));
    pieces = ceil_div(runs, team);
  }
};

} // namespace sel::slide
