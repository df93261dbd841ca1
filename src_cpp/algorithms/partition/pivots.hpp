#pragma once

#include "algorithms/partition/requests.hpp"
#include "core/task.hpp"

namespace sel::partition {

// The pivots of all rows. They lie as the results do, but that their rows are shorter.
template <class K> struct Pivots {
  const K *values;
  int count;
  i64 step;
  Divisor slab; // the results for one index of all axes before that of the rows

  explicit Pivots(const Job<op::Partition> &job)
      : values(static_cast<const K *>(job.request.pivots.data)), count(job.request.pivot_count),
        step(job.rows.out_step), slab(job.rows.length * step) {}

  // Pivot p of the row whose results start at `out`.
  SEL_FN K of(i64 out, int p) const {
    const auto [outer, inner] = slab.divide(out);
    return values[(outer * count + p) * step + inner];
  }
};

} // namespace sel::partition
