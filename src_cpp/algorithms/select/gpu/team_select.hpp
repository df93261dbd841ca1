// The kernel of the selections in which a team holds a row in its registers.
#pragma once

#include "algorithms/select/requests.hpp"
#include "core/task.hpp"
#include "primitives/gpu/group.hpp"
#include "primitives/gpu/teams.hpp"

namespace sel {

// An `Algorithm` has the ranked row `Ranked<G, K>`, its `kResident<K>`, and `kIsWithinSubGroup`.
// Teams past the last row repeat it, so that they reach every collective, and write nothing.
template <class K, class Real, class Algorithm> struct TeamSelect {
  Input<K> input;
  Epilogue<K, Real> epilogue;
  int team_size;

  static constexpr int kResident = Algorithm::template kResident<K>;
  using Local = TeamLocal;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    // Within a sub-group, the bound lets the team's barriers compile to nothing.
    Team<G> team(g, local, Algorithm::kIsWithinSubGroup ? least(team_size, kSubGroup) : team_size);
    const Origin at = input.rows.origin(least(team.index, input.rows.count - 1));
    const Row<K> row = input.row(at);
    const bool writes = input.rows.count > team.index;
    typename Algorithm::template Ranked<G, K> keys(g, team, row, writes);
    epilogue.write(keys, row, at.out, input.rows.out_step);
  }
};

template <class K, class Algorithm, class B>
void launch_team_select(B &backend, const Job<op::Select> &job, int team_size) {
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    const TeamSelect<K, Real, Algorithm> kernel{input_of<K>(job), epilogue, team_size};
    launch_teams(backend, kernel, job.rows.count, team_size);
  });
}

} // namespace sel
