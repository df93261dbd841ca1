#pragma once

#include "algorithms/top_k/gpu/short_list/kernels.hpp"
#include "algorithms/top_k/gpu/short_list/plan.hpp"

namespace sel::short_list {

template <class K, int L, class B, class R>
void launch_of_size(B &backend, const Strategy &plan, const Job<R> &job) {
  const ShortList<K, L> kernel{input_of<K>(job), Lengths(job),   output_of<K>(job), plan.from_top,
                               int(plan.first),  int(plan.last), plan.team_size};
  launch_teams(backend, kernel, job.rows.count, plan.team_size);
}

template <class K, class B, class R>
void launch(B &backend, const Strategy &plan, const Job<R> &job) {
  if (plan.last < kShortestList) return launch_of_size<K, kShortestList>(backend, plan, job);
  launch_of_size<K, kShortList>(backend, plan, job);
}

} // namespace sel::short_list
