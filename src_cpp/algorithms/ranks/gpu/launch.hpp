#pragma once

#include "algorithms/ranks/kernels.hpp"
#include "primitives/gpu/unsort.hpp"
#include "primitives/gpu/walk.hpp"

namespace sel::ranks {

struct WriteRank {
  RankResults ranks;
  i64 greatest;

  SEL_FN void operator()(i64 at, u32 doubled) const {
    ranks.set(at, least<i64>(doubled, greatest));
  }
};

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Rank> &job) {
  const i64 rows = job.rows.count, length = job.rows.length;
  if (!job.request.order.data)
    return backend.items(ComparePairs<K>{RankedRows<K>(job), Slots(job.rows, length)},
                         rows * length);
  Walk<K> walk(plan, job);
  if (walk.counts_only) {
    backend.items(walk, rows * plan.chunks);
    backend.groups(SumCounts{walk.lists, plan.chunks, nullptr}, rows, kGroup);
    walk.counts_only = false;
  }
  backend.items(walk, rows * plan.chunks);
  if (plan.unsort)
    unsort(backend, *plan.unsort, job.rows, job.blocks, walk.pairs,
           WriteRank{walk.ranks, 2 * length});
}

} // namespace sel::ranks
