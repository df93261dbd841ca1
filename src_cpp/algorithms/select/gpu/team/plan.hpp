// team: selection in rows that fit in the registers of up to 256 items. The row is read once; then
// each step halves the range of keys by counting, and stops as soon as the rank is the first in its
// range. Small teams take neighbouring columns, so a leading axis is read in place.
// It is one launch, and needs no workspace.
#pragma once

#include "algorithms/select/requests.hpp"
#include "algorithms/select/thresholds.hpp"
#include "algorithms/sort/thresholds.hpp"
#include "algorithms/top_k/requests.hpp"
#include "core/task.hpp"
#include "primitives/gpu/teams.hpp"

namespace sel::team {

struct Strategy {
  static constexpr auto kName = "team";
  static constexpr TopOrder kTopOrder = TopOrder::unordered;
  static constexpr bool kReadsLengths = true;

  int size; // items to a row

  template <OneOf<op::TopK, op::Select> R>
  static Fit fit(const Task<R> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length;
    const bool long_bytes = std::same_as<R, op::Select> && task.key_bytes() == 1 &&
                            n > tuning[byte_team_length] && !task.rows.are_columns();
    return {n <= least<i64>(tuning[team_length], kGroup * kPolicy.team_items(task.key_bytes())),
            !long_bytes && is_brief(task, tuning)};
  }

  template <class R>
  Strategy(const Task<R> &task, const Machine &)
      : size(team_for(task.rows.length, kPolicy.team_items(task.key_bytes()))) {}

private:
  static bool is_brief(const Task<op::Select> &task, const Tuning &tuning) {
    return task.request.query.count <= tuning[team_targets];
  }

  // More results than this cannot be put in order on chip.
  static bool is_brief(const Task<op::TopK> &task, const Tuning &tuning) {
    return task.request.k <= tuning[merge_length];
  }
};

} // namespace sel::team
