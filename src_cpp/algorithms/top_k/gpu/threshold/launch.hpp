#pragma once

#include "algorithms/top_k/gpu/threshold/kernels.hpp"

namespace sel::threshold {

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::TopK> &job) {
  TopByThreshold<K> kernel{input_of<K>(job),     Lengths(job),
                           output_of<K>(job),    plan.space(job, job.workspace),
                           Divisor(plan.parts),  u32(job.request.k),
                           job.request.by_index, u32(plan.sample_size),
                           plan.sigmas,          plan.parts > 1 ? Stage::part : Stage::whole_row};
  backend.groups(kernel, job.rows.count * plan.parts, kGroup);
  kernel.stage = Stage::join;
  if (plan.parts > 1) backend.groups(kernel, job.rows.count, kGroup);
}

} // namespace sel::threshold
