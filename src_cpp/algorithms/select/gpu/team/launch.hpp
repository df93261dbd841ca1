#pragma once

#include "algorithms/select/gpu/team/kernels.hpp"
#include "algorithms/select/gpu/team/plan.hpp"
#include "algorithms/select/gpu/team_select.hpp"

namespace sel::team {

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::TopK> &job) {
  const TeamTopK<K> kernel{input_of<K>(job), Lengths(job), output_of<K>(job), u32(job.request.k),
                           plan.size};
  launch_teams(backend, kernel, job.rows.count, plan.size);
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Select> &job) {
  launch_team_select<K, Bisecting>(backend, job, plan.size);
}

} // namespace sel::team
