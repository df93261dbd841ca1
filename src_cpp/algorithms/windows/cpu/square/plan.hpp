// host_square: median filters of 3 x 3, 5 x 5 and 7 x 7. It is `square`, with a column in each SIMD
// lane and a tile in the cache.
//
// Keys do not have the sign of a zero. Where a result needs it, `host_ranked` makes that tile's
// anew.
#pragma once

#include "algorithms/windows/cpu/ranked/plan.hpp"
#include "algorithms/windows/gpu/square/plan.hpp"

namespace sel::host_square {

constexpr int kLargest = 7;

struct Strategy : OnHost {
  static constexpr auto kName = "host_square";

  Tiling tiling;
  int pitch; // of a tile. The last vector of results reads up to kLargest keys beyond its own
  host_ranked::Strategy for_zeros;

  static Fit fit(const Task<op::Filter> &task, const Machine &) {
    return {square::is_square(task.request, kLargest)};
  }

  Strategy(const Task<op::Filter> &task, const Machine &machine)
      : OnHost(result_count(task), machine),
        tiling(task,
               {1, int(round_up(machine.tuning[host_square_lines], 2)),
                int(round_up(machine.tuning[host_square_bytes], kCacheLine) / task.key_bytes())}),
        pitch(tiling.results.x + int(kCacheLine) / task.key_bytes()), for_zeros(task, machine) {}

  // Of a thread, whose tile and whose space for zeros are never in use together.
  i64 space_bytes(const Task<op::Filter> &task) const {
    const i64 tile_bytes = i64(tiling.results.y + kLargest - 1) * pitch * task.key_bytes();
    return greatest(tile_bytes, for_zeros.space(task, nullptr).bytes);
  }

  i64 workspace_bytes(const Task<op::Filter> &task) const { return threads * space_bytes(task); }
};

} // namespace sel::host_square
