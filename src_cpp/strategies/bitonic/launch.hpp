#pragma once

#include "strategies/bitonic/kernels.hpp"
#include "strategies/bitonic/plan.hpp"

namespace sel::bitonic {

template <class K, int N = kPolicy.team_items(sizeof(K)), class B>
void launch(B &backend, const Strategy &plan, const Job<op::Select> &job) {
  if constexpr (constexpr int kFewer = N - Strategy::kItemStep;
                kFewer > kPolicy.team_items(sizeof(K)) / 2) {
    if (plan.items < N) return launch<K, kFewer>(backend, plan, job);
  }
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    const BitonicSelect<K, Real, N> kernel{input_of<K>(job), epilogue, plan.size};
    launch_teams(backend, kernel, job.rows.count, plan.size);
  });
}

} // namespace sel::bitonic
