// No float has 8 bits. As elsewhere, a kernel has `Real` in its name, to show if it needs float64.
#pragma once

#include "algorithms/top_p/gpu/top_p_histogram/kernel.hpp"

namespace sel::top_p_histogram {

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::KeepTop> &job) {
  if constexpr (sizeof(K) > 1) {
    const Space space = plan.space(job, job.workspace);
    TopPInPasses<K, RealOf<K>> kernel{TopPRows<K>(job), plan.sizes, space, Divisor(plan.parts),
                                      plan.parts};
    const int launches = plan.parts > 1 ? 1 + plan.rounds + 1 : 1; // with the survey and the sift
    for (int launch = 0; launch < launches; ++launch) {
      kernel.launch = launch;
      kernel.catches_up = launch == launches - 2;
      backend.groups(kernel, job.rows.count * plan.parts, kGroup);
    }
  }
}

} // namespace sel::top_p_histogram
