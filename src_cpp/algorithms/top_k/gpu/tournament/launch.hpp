#pragma once

#include "algorithms/top_k/gpu/tournament/finals.hpp"

namespace sel::tournament {

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::TopK> &job) {
  const Tournament<K> tournament{input_of<K>(job), plan.rounds, static_cast<K *>(job.workspace)};
  const i64 rows = job.rows.count;
  for (int round = 0; round < plan.rounds.last; ++round) {
    if (round == 0 && job.rows.are_columns()) {
      backend.items(ColumnHeats<K>{tournament, Divisor(rows)}, rows * plan.rounds.length(1));
    } else {
      const i64 spans = ceil_div(plan.rounds.length(round), Heats<K>::kSpan);
      backend.groups(Heats<K>{tournament, round, Divisor(spans)},
                     ceil_div(rows * spans, kSubGroups), kGroup);
    }
  }
  const Finals<K> finals{tournament, output_of<K>(job), u32(job.request.k), plan.team_size};
  launch_teams(backend, finals, rows, plan.team_size);
}

} // namespace sel::tournament
