// host_ranks: what ranks does on a GPU, with short rows side by side in SIMD lanes.
#pragma once

#include "algorithms/ranks/gpu/plan.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_ranks {

struct Strategy : OnHost, ranks::Strategy {
  static constexpr auto kName = "host_ranks";

  Strategy(const Task<op::Rank> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine),
        ranks::Strategy(task, least<i64>(machine.tuning[host_rank_chunk], kHostBlock)) {}
};

} // namespace sel::host_ranks
