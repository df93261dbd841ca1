// host_reduce: the first least key of each row. A thread takes long rows in turn, or many columns
// or short rows side by side. Rows are cut into chunks only if they are too few for the threads;
// then each chunk's result goes to the workspace, and the caller's thread finishes.
#pragma once

#include "algorithms/extremes/partials.hpp"
#include "algorithms/extremes/thresholds.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_reduce {

enum class Shape : u8 { long_rows, short_rows, columns };

// Whether the lines across so many neighbouring rows follow each other in memory without a gap.
inline bool lines_abut(const Rows &rows, i64 count) {
  return rows.batch[0].in == 1 && !rows.stride.wraps && rows.stride.step == count;
}

struct Strategy : OnHost {
  static constexpr auto kName = "host_reduce";

  Shape shape;
  i64 rows_per_task;
  i64 chunk;
  i64 chunks;

  static Fit fit(const Task<op::Extreme> &, const Machine &) { return {true}; }

  Strategy(const Task<op::Extreme> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, rows = task.rows.count;
    const Dimension across = task.rows.batch[0];
    const bool folds = n > kHostLanes && lines_abut(task.rows, across.size);
    const bool columns =
        task.rows.are_columns() && (folds || across.size >= tuning[host_extreme_columns]);
    shape = columns ? Shape::columns : n <= kHostLanes ? Shape::short_rows : Shape::long_rows;
    // Columns are not parted from their neighbours where that can be helped.
    rows_per_task = columns ? kHostBlock - (across.size < kHostBlock ? kHostBlock % across.size : 0)
                    : shape == Shape::short_rows ? kHostLanes
                                                 : ceil_div(8 * kHostBlock, n);

    const i64 cuts = ceil_div(tuning[host_extreme_tasks] * threads, ceil_div(rows, rows_per_task));
    const i64 worthwhile =
        tuning[host_grain] / least(rows, rows_per_task) + tuning[least_extreme_chunk];
    chunk = greatest(ceil_div(n, cuts), least(n, worthwhile));
    chunk = least<i64>(chunk, 1 << 30); // columns count in 32 bits
    chunks = ceil_div(n, chunk);
  }

  i64 workspace_bytes(const Task<op::Extreme> &task) const {
    return Partials(task, chunks, nullptr).bytes;
  }
};

} // namespace sel::host_reduce
