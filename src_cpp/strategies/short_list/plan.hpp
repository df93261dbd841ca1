// short_list: a rank near either end of a row, one item each. The item keeps only the few best
// entries from the nearer end, in registers. It is one launch, and needs no workspace.
#pragma once

#include "strategies/network/plan.hpp"

namespace sel::short_list {

struct Strategy {
  static constexpr auto kName = "short_list";
  static constexpr TopOrder kTopOrder = TopOrder::by_key;

  bool from_top; // the list starts at the end of the stable order
  i64 first;     // its entries first..last are the results
  i64 last;

  template <OneOf<op::TopK, op::Select> R>
  static Fit fit(const Task<R> &task, const Machine &machine) {
    const Query query = query_of(task);
    const i64 n = task.rows.length, depth = Strategy(task, machine).last;
    const bool one_rank = query.method == Method::Rank && query.count == 1;
    // Only the shortest list beats a network.
    const bool pays = n <= network::capacity(task) ? depth < kShortestList
                                                   : task.rows.count >= machine.tuning.item_rows;
    return {one_rank && depth < kShortList && n >> 31 == 0,
            network::suits_items(task.rows, machine.tuning) && pays};
  }

  Strategy(const Task<op::TopK> &task, const Machine &)
      : from_top(false), first(0), last(task.request.k - 1) {}

  Strategy(const Task<op::Select> &task, const Machine &) {
    const i64 rank = task.request.query.rank(0), from_end = task.rows.length - 1 - rank;
    from_top = from_end < rank;
    first = last = least(rank, from_end);
  }
};

} // namespace sel::short_list
