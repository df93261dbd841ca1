// host_mode: what `mode` does on a GPU, with short rows side by side in SIMD lanes.
#pragma once

#include "algorithms/mode/gpu/plan.hpp"
#include "algorithms/sort/thresholds.hpp"
#include "primitives/cpu/block_merge.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_mode {

// A thread's memory for a tile of short rows.
struct Space {
  BlockMerge *merges;
  void *keys;
  u8 *flags;
  i64 bytes;
};

struct Strategy : OnHost, mode::Strategy {
  static constexpr auto kName = "host_mode";

  Strategy(const Task<op::DropElements> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine), mode::Strategy(task, machine) {}

  Strategy(const Task<op::Mode> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine),
        mode::Strategy(task, machine, longest_lanes(task, machine.tuning),
                       kPiecesPerThread * threads) {}

  Space space(const Task<op::Mode> &task, void *base) const {
    const i64 lines = needs_sort ? 0 : round_up(task.rows.length, kBlock);
    Arena arena(base);
    Space space;
    space.merges = arena.take<BlockMerge>(lines / kBlock * kMergesPerBlock);
    space.keys = arena.take(lines * lane_pitch(task.key_bytes()) * task.key_bytes());
    space.flags = arena.take<u8>(task.request.where ? lines * kHostLanes : 0);
    space.bytes = arena.bytes();
    return space;
  }

  i64 workspace_bytes(const Task<op::Mode> &task) const {
    return task.request.is_sorted ? mode::Strategy::workspace_bytes(task)
                                  : threads * space(task, nullptr).bytes;
  }

private:
  // A lane counts in a key's own width.
  static i64 longest_lanes(const Task<op::Mode> &task, const Tuning &tuning) {
    if (task.rows.count < tuning[host_lanes_rows]) return kHostLanes;
    if (task.key_bytes() == 1) return kMaxKey<u8>;
    return least<i64>(tuning[host_lanes_length] * 4 / task.key_bytes(), kHostLanesLength);
  }
};

} // namespace sel::host_mode
