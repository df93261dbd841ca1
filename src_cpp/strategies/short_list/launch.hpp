#pragma once

#include "strategies/short_list/kernels.hpp"
#include "strategies/short_list/plan.hpp"

namespace sel::short_list {

template <class K, int L, class B, class R>
void launch_of_size(B &backend, const Strategy &plan, const Job<R> &job) {
  backend.items(ShortList<K, L>{input_of<K>(job), output_of<K>(job), plan.from_top, int(plan.first),
                                int(plan.last)},
                job.rows.count);
}

template <class K, class B, class R>
void launch(B &backend, const Strategy &plan, const Job<R> &job) {
  if (plan.last < kShortestList) return launch_of_size<K, kShortestList>(backend, plan, job);
  launch_of_size<K, kShortList>(backend, plan, job);
}

} // namespace sel::short_list
