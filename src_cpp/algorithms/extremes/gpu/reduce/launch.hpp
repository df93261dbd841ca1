#pragma once

#include "algorithms/extremes/gpu/reduce/kernels.hpp"
#include "algorithms/extremes/gpu/reduce/plan.hpp"

namespace sel::reduce {

template <class K, int kNeighbours, class B>
void launch_items(B &backend, const Job<op::Extreme> &job) {
  const i64 columns = job.rows.batch[0].size, items = ceil_div(columns, kNeighbours);
  backend.items(ItemExtremes<K, kNeighbours>{input_of<K>(job), output_of<K>(job), Divisor(items)},
                job.rows.count / columns * items);
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Extreme> &job) {
  if (plan.item_rows == 1) return launch_items<K, 1>(backend, job);
  if (plan.item_rows > 1) return launch_items<K, kMostNeighbours>(backend, job);
  const Partials partials(job, plan.chunks, job.workspace);
  FindExtreme<K> kernel{.input = input_of<K>(job),
                        .output = output_of<K>(job),
                        .rows = Divisor(job.rows.count),
                        .chunk = plan.chunk,
                        .chunks = plan.chunks,
                        .partial_keys = static_cast<K *>(partials.keys),
                        .partial_indices = partials.indices,
                        .team_size = plan.team_size,
                        .second = false};
  launch_teams(backend, kernel, job.rows.count * plan.chunks, plan.team_size);
  if (plan.chunks == 1) return;
  kernel.second = true;
  kernel.team_size = team_for(plan.chunks, kScanItems<K>);
  launch_teams(backend, kernel, job.rows.count, kernel.team_size);
}

} // namespace sel::reduce
