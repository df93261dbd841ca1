#pragma once

#include "algorithms/select/gpu/bitonic/kernels.hpp"
#include "algorithms/select/gpu/bitonic/plan.hpp"
#include "algorithms/select/gpu/team_select.hpp"

namespace sel::bitonic {

template <class K, int N = fewest_items(sizeof(K)), class B>
void launch(B &backend, const Strategy &plan, const Job<op::Select> &job) {
  if constexpr (N < kPolicy.column_items(sizeof(K))) {
    if (plan.items > N) return launch<K, next_items(N)>(backend, plan, job);
  }
  launch_team_select<K, Sorting<N>>(backend, job, plan.size);
}

} // namespace sel::bitonic
