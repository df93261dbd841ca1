// distribute: the pass of `partition`. p pivots make 2p + 1 classes of elements: less than the
// first, equal to it, between it and the second, and so on. Each chunk of a row is read twice: to
// count its classes, and, once the sums of those counts have given it a stretch of the result for
// each class, to move its elements there in their order.
//
// A chunk that has changed in between writes only within its stretches, and fills what is left.
#pragma once

#include "primitives/cpu/schedule.hpp"

namespace sel {

// For RowSchedule.
inline i64 kept(const Task<op::Distribute> &task) { return task.rows.length; }

} // namespace sel

namespace sel::distribute {

struct Strategy {
  static constexpr auto kName = "items";

  i64 chunk;
  i64 chunks; // to a row. The walker of a whole row counts for itself, and needs no workspace

  // Places in a row have 32 bits.
  static Fit fit(const Task<op::Distribute> &task, const Machine &) {
    return {task.rows.length >> 32 == 0};
  }

  Strategy(const Task<op::Distribute> &task, const Machine &machine) {
    const i64 filling = ceil_div(task.rows.count * task.rows.length, machine.tuning.walkers);
    chunk = round_up(greatest(filling, machine.tuning.walk_chunk), kWalkStep);
    chunks = ceil_div(task.rows.length, chunk);
  }

  // A row's list for SumCounts is by class, and within that by chunk.
  i64 list_size(const Task<op::Distribute> &task) const { return task.request.classes() * chunks; }

  i64 workspace_bytes(const Task<op::Distribute> &task) const {
    return chunks > 1 ? task.rows.count * (list_size(task) + 1) * i64(sizeof(i64)) : 0;
  }
};

struct HostStrategy : RowSchedule {
  static constexpr auto kName = "host_items";

  static Fit fit(const Task<op::Distribute> &, const Machine &) { return {true}; }

  HostStrategy(const Task<op::Distribute> &task, const Machine &machine)
      : RowSchedule(task, machine, true) {}
};

// The pivots of all rows. They lie as the results do, but that their rows are shorter.
template <class K> struct Pivots {
  const K *values;
  int count;
  i64 step;
  Divisor slab; // the results for one index of all axes before that of the rows

  explicit Pivots(const Job<op::Distribute> &job)
      : values(static_cast<const K *>(job.operands.pivots)), count(job.request.pivot_count),
        step(job.rows.out_step), slab(job.rows.length * step) {}

  // Pivot p of the row whose results start at `out`.
  SEL_FN K of(i64 out, int p) const {
    const auto [outer, inner] = slab.divide(out);
    return values[(outer * count + p) * step + inner];
  }
};

} // namespace sel::distribute
