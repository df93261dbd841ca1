// short_list: a rank near either end of a row. An item keeps only the few best entries from the
// nearer end, in registers. It has a column to itself, and shares a contiguous row with a few
// neighbours. It is one launch, and needs no workspace.
#pragma once

#include "algorithms/sort/gpu/network/plan.hpp"
#include "algorithms/top_k/thresholds.hpp"
#include "primitives/gpu/entry.hpp"
#include "primitives/gpu/teams.hpp"

namespace sel::short_list {

constexpr int kShortList = 8;    // the longest list of candidates that one item keeps
constexpr int kShortestList = 2; // and the shortest

// That an entry can index.
SEL_FN constexpr i64 longest_row(int key_bytes) {
  return key_bytes <= 2 ? kShortEntryLength : 0x7fffffff;
}

struct Strategy {
  static constexpr auto kName = "short_list";
  static constexpr TopOrder kTopOrder = TopOrder::by_key;
  static constexpr bool kReadsLengths = true;

  bool from_top; // the list starts at the end of the stable order
  i64 first;     // its entries first..last are the results
  i64 last;
  int team_size;

  template <OneOf<op::TopK, op::Select> R>
  static Fit fit(const Task<R> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const Query query = task.request.wanted();
    const Strategy plan(task, machine);
    const i64 n = task.rows.length;
    const bool one_rank = query.method == Method::Rank && query.count == 1;
    const bool alone = network::suits_items(task.rows, tuning);
    // Only the shortest list beats a network.
    const bool pays = alone && n <= network::capacity(task)
                          ? plan.last < kShortestList
                          : task.rows.count * plan.team_size >= tuning[item_rows];
    // With a long list of wide entries, `team` is as fast on a contiguous row.
    const bool is_light = task.key_bytes() <= 2 || plan.last < kShortestList;
    return {one_rank && plan.last < kShortList && n <= longest_row(task.key_bytes()),
            n > 1 && pays && (alone || (is_light && n <= tuning[list_row_length]))};
  }

  template <class R> Strategy(const Task<R> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, rank = task.request.wanted().rank(0);
    from_top = std::same_as<R, op::Select> && n - 1 - rank < rank;
    last = from_top ? n - 1 - rank : rank;
    first = std::same_as<R, op::TopK> ? 0 : last;
    team_size = network::suits_items(task.rows, tuning)
                    ? 1
                    : clamped(team_for(n, int(tuning[list_share])), task.key_bytes(), kSubGroup);
  }
};

} // namespace sel::short_list
