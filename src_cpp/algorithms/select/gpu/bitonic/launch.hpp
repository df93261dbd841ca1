#pragma once

#include "algorithms/select/gpu/bitonic/kernels.hpp"
#include "algorithms/select/gpu/bitonic/plan.hpp"

namespace sel::bitonic {

template <class K, int N = fewest_items(sizeof(K)), class B>
void launch(B &backend, const Strategy &plan, const Job<op::Select> &job) {
  if constexpr (N < kPolicy.column_items(sizeof(K))) {
    if (plan.items > N) return launch<K, next_items(N)>(backend, plan, job);
  }
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    const BitonicSelect<K, Real, N> kernel{input_of<K>(job), epilogue, plan.size};
    launch_teams(backend, kernel, job.rows.count, plan.size);
  });
}

} // namespace sel::bitonic
