#pragma once

#include "algorithms/select/gpu/buckets/kernels.hpp"

namespace sel::buckets {

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Select> &job) {
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    const BucketSelect<K, Real> kernel{input_of<K>(job), epilogue, plan.rows, plan.longest_list};
    backend.groups(kernel, ceil_div(job.rows.count, plan.rows), kGroup);
  });
}

} // namespace sel::buckets
