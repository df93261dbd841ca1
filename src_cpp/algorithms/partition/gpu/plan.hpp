// partition: the pass that follows the selection of the pivots. p pivots make 2p + 1 classes of
// elements: less than the first, equal to it, between it and the second, and so on. Each chunk of a
// row is read twice: to count its classes, and, once the sums of those counts have given it a
// stretch of the result for each class, to move its elements there in their order.
//
// A chunk that has changed in between writes only within its stretches, and fills what is left.
#pragma once

#include "algorithms/partition/requests.hpp"
#include "core/task.hpp"

namespace sel::partition {

struct Strategy {
  static constexpr auto kName = "partition";

  i64 chunk;
  i64 chunks; // to a row. The walker of a whole row counts for itself, and needs no workspace

  // Places in a row have 32 bits.
  static Fit fit(const Task<op::Partition> &task, const Machine &) {
    return {task.rows.length >> 32 == 0 && task.request.pivot_count <= op::Partition::kMaxPivots};
  }

  Strategy(const Task<op::Partition> &task, const Machine &machine) {
    const i64 filling = ceil_div(task.rows.count * task.rows.length, machine.tuning[walkers]);
    chunk = round_up(greatest(filling, machine.tuning[walk_chunk]), kWalkStep);
    chunks = ceil_div(task.rows.length, chunk);
  }

  // A row's list for SumCounts is by class, and within that by chunk.
  i64 list_size(const Task<op::Partition> &task) const { return task.request.classes() * chunks; }

  i64 workspace_bytes(const Task<op::Partition> &task) const {
    return chunks > 1 ? task.rows.count * (list_size(task) + 1) * i64(sizeof(i64)) : 0;
  }
};

} // namespace sel::partition
