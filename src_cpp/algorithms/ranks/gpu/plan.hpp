// ranks: rankdata. In a short row, each element counts those that come before it. A longer one has
// been sorted and argsorted, and is walked in chunks: each run of equal elements gets its ranks
// from where it starts and ends. Dense ranks need the number of runs before a chunk, so a first
// walk counts them. The ranks of a very long row go back to their elements through
// primitives/gpu/unsort.hpp.
#pragma once

#include "algorithms/ranks/requests.hpp"
#include "algorithms/ranks/thresholds.hpp"
#include "primitives/gpu/unsort_plan.hpp"

namespace sel::ranks {

constexpr i64 kLongestPairs = 64; // the longest row that may come without its order

struct Strategy {
  static constexpr auto kName = "ranks";

  i64 chunk;
  i64 chunks; // to a row
  std::optional<UnsortPlan> unsort;

  static Fit fit(const Task<op::Rank> &task, const Machine &) {
    return {task.request.order || task.rows.length <= kLongestPairs};
  }

  // One group sums a row's counts, so they must not be too many.
  Strategy(const Task<op::Rank> &task, const Machine &machine)
      : Strategy(task, is_dense(task)
                           ? greatest(8 * machine.tuning[rank_chunk], task.rows.length >> 16)
                           : machine.tuning[rank_chunk]) {
    if (task.request.order && size_of(task.request.ranks.type) == 8)
      unsort = UnsortPlan::of(task, machine);
  }

  static bool is_dense(const Task<op::Rank> &task) {
    return task.request.ties == op::Rank::Ties::dense;
  }
  bool counts_runs(const Task<op::Rank> &task) const { return is_dense(task) && chunks > 1; }

  // A list for SumCounts, for each row. Those are done with before `unsort` takes the workspace.
  BlockSizes workspace_bytes(const Task<op::Rank> &task) const {
    BlockSizes bytes = unsort ? unsort->space(task.rows, {}).bytes : BlockSizes{};
    if (counts_runs(task))
      bytes[0] = greatest(bytes[0], task.rows.count * (chunks + 1) * i64(sizeof(i64)));
    return bytes;
  }

protected:
  Strategy(const Task<op::Rank> &task, i64 chunk)
      : chunk(chunk), chunks(ceil_div(task.rows.length, chunk)) {}
};

} // namespace sel::ranks
