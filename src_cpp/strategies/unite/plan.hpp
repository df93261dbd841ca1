// unite: the distinct values of two sorted rows, on a GPU. They are the runs of the rows' stable
// merge, which is never stored. It is cut into tiles, and a group merges its tile on chip twice:
//
//   SplitTiles    finds where each tile starts in the two rows, as `splits`
//   CountStarts   counts the runs that start in each tile, and SumCounts makes those `offsets`
//   WriteStarts   writes their first elements, once the total has sized the result
#pragma once

#include "core/task.hpp"

namespace sel::unite {

template <class R>
concept Operation = OneOf<R, op::CountUnion, op::WriteUnion>;

struct Strategy {
  static constexpr auto kName = "items";

  i64 tile; // elements to each but the last

  template <Operation R> static Fit fit(const Task<R> &task, const Machine &machine) {
    return {Strategy(task, machine).tile <= kUnionTile};
  }

  template <class R>
  Strategy(const Task<R> &task, const Machine &)
      : tile(ceil_div(task.rows.length + task.request.other_length, task.request.chunks)) {}
};

} // namespace sel::unite
