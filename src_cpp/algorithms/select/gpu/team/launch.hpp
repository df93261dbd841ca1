#pragma once

#include "algorithms/select/gpu/team/kernels.hpp"
#include "algorithms/select/gpu/team/plan.hpp"

namespace sel::team {

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::TopK> &job) {
  const TeamTopK<K> kernel{input_of<K>(job), output_of<K>(job), u32(job.request.k), plan.size};
  launch_teams(backend, kernel, job.rows.count, plan.size);
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Select> &job) {
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    const TeamSelect<K, Real> kernel{input_of<K>(job), epilogue, plan.size};
    launch_teams(backend, kernel, job.rows.count, plan.size);
  });
}

} // namespace sel::team
