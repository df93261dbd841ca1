// reduce: the first least key of each row, with its index. A team takes a chunk of a row. If rows
// have several chunks, it writes to the workspace, and a second launch takes those as its rows.
// Where columns or short rows are plenty, an item takes one or a few of them whole instead.
#pragma once

#include "algorithms/extremes/partials.hpp"
#include "algorithms/extremes/thresholds.hpp"
#include "primitives/gpu/entry.hpp"
#include "primitives/gpu/teams.hpp"

namespace sel::reduce {

constexpr int kMostNeighbours = 4;

struct Strategy {
  static constexpr auto kName = "reduce";

  int team_size;
  i64 chunk;
  i64 chunks;
  int item_rows = 0; // that an item takes whole

  static Fit fit(const Task<op::Extreme> &, const Machine &) { return {true}; }

  Strategy(const Task<op::Extreme> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, rows = task.rows.count;
    const bool columns = task.rows.are_columns() && rows >= tuning[extreme_columns];
    const int items = kPolicy.scan_items(task.key_bytes());
    // Where rows are many, a sub-group takes each: it has no barrier to wait at.
    const bool many = !columns && rows >= machine.busy_groups() * tuning[extreme_many_rows];
    team_size = columns ? 1 : least(team_for(n, items), many ? kSubGroup : kGroup);
    // Rows are cut only as far as it takes to fill the device, or to even out the last wave.
    const i64 filling = many ? 1 : machine.busy_groups() * kGroup / (rows * team_size);
    const i64 cuts = greatest(least(filling, n / tuning[least_extreme_chunk]),
                              ceil_div(n, tuning[extreme_chunk]));
    const i64 wanted = ceil_div(n, cuts);
    chunk = round_up(greatest(wanted, n >> 29), team_size * items); // so chunks count in 30 bits
    const i64 rows_per_group = rows / machine.busy_groups();
    if (!task.rows.stride.wraps &&
        n <= (columns ? kShortEntryLength : tuning[extreme_item_length])) {
      const Dimension across = task.rows.batch[0];
      if (rows_per_group >= tuning[extreme_item_rows]) item_rows = 1;
      if (columns && across.in == 1 && across.size >= kMostNeighbours &&
          rows_per_group >= tuning[extreme_neighbour_rows])
        item_rows = kMostNeighbours;
    }
    chunks = item_rows > 0 ? 1 : ceil_div(n, chunk);
  }

  i64 workspace_bytes(const Task<op::Extreme> &task) const {
    return Partials(task, chunks, nullptr).bytes;
  }
};

} // namespace sel::reduce
