#pragma once

#include "algorithms/select/gpu/multi_select/kernels.hpp"
#include "algorithms/sort/gpu/radix_sort/launch.hpp"

namespace sel::multi_select {

template <class K, class B>
void launch_row(B &backend, const Strategy &plan, const Job<op::Select> &job, Origin at) {
  const Space space = plan.space(job, job.workspace);
  const BinnedRow<K> binned{input_of<K>(job).row(at), space};
  const Query &query = job.request.query;
  const i64 samples = least<i64>(FindScale<K>::kSamples, job.rows.length);

  backend.zero(job.workspace, space.zeroed_bytes);
  backend.groups(FindScale<K>{binned, {.size = samples, .stratum = job.rows.length / samples}}, 1,
                 kGroup);
  backend.groups(CountBins<K>{binned, plan.groups}, plan.groups, kGroup);
  backend.groups(ClaimBins<K>{binned, query}, 1, kGroup);
  if constexpr (sizeof(K) > 1) {
    Job<op::Sort> sort{plan.sort_task(job), space.sort_space, {space.sort_space}};
    sort.request.x.data = sort.request.values.data = space.keys;
    backend.groups(Sift<K>{binned, plan.groups}, plan.groups, kGroup);
    radix_sort::launch<K>(backend, plan.sort, sort, space.sifted);
  }
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    backend.items(ReadOff<K, Real>{binned, epilogue, at.out, job.rows.out_step}, query.count);
  });
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Select> &job) {
  for (i64 row = 0; row < job.rows.count; ++row)
    launch_row<K>(backend, plan, job, job.rows.origin(row));
}

} // namespace sel::multi_select
