// host_slide: short rolling windows. Each SIMD lane keeps a window sorted, and slides it: at each
// step one key leaves and one enters. The lanes are neighbouring rows, or pieces of one row. Up to
// kHostTargets quantiles are read off the same windows.
//
// Keys do not have the sign of a zero. Where a result needs it, `host_ranked` makes that task's
// anew.
#pragma once

#include "algorithms/windows/cpu/ranked/plan.hpp"
#include "algorithms/windows/rolling.hpp"

namespace sel::host_slide {

constexpr int kLongestWindow = 255; // a lane counts its valid keys in a key's own width
constexpr int kSteps = 64;          // that are read, and written, at a time

constexpr int lanes_of(int key_bytes) { return key_bytes < 4 ? 64 : 32; }

// A thread's memory. Each array has a line of lanes for each step or rank.
struct Space {
  void *ring;      // the keys of the latest steps, back to the one that leaves the window
  void *windows;   // sorted, and then a line of kMaxKey
  void *results;   // for each target
  void *for_zeros; // a space of host_ranked
  i64 bytes;
};

struct Strategy : OnHost {
  static constexpr auto kName = "host_slide";

  bool across_rows; // the lanes are rows
  i64 piece;        // the results along a row that one task has
  i64 bands;        // of rows that tasks share, along the innermost dimension of rows
  int ring_steps;
  host_ranked::Strategy for_zeros;

  static Fit fit(const Task<op::Roll> &task, const Machine &machine) {
    const i64 size = task.request.axis.size;
    return {size <= kLongestWindow && task.request.query.count <= kHostTargets,
            size * task.key_bytes() <= machine.tuning[host_slide_bytes]};
  }

  Strategy(const Task<op::Roll> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine), for_zeros(task, machine) {
    const Tuning &tuning = machine.tuning;
    const i64 size = task.request.axis.size, lanes = lanes_of(task.key_bytes());
    const i64 length = task.rows.length, rows = task.rows.batch[0].size;
    const i64 run = greatest(tuning[host_slide_run], tuning[host_slide_ratio] * size);
    // Each lane first has to fill its window.
    const i64 steps_across = ceil_div(rows, lanes) * (length + size);
    const i64 steps_along = rows * (length / lanes + size);
    across_rows = steps_across <= steps_along || (task.rows.are_columns() && 2 * rows >= lanes);
    bands = across_rows ? ceil_div(rows, lanes) : rows;
    // An odd number of cache lines between the lanes spreads them over the cache's sets.
    piece = across_rows ? 4 * run : lanes * (run / kSteps * kSteps + kCacheLine / task.key_bytes());
    ring_steps = int(round_up(size, kSteps) + kSteps);
  }

  Space space(const Task<op::Roll> &task, void *base) const {
    const i64 lanes = lanes_of(task.key_bytes());
    Arena arena(base);
    Space space;
    space.ring = arena.take(ring_steps * lanes * task.key_bytes());
    space.windows = arena.take((task.request.axis.size + 1) * lanes * task.key_bytes());
    space.results = arena.take<u64>(task.request.query.count * kSteps * lanes);
    space.for_zeros = arena.take(for_zeros.space(task, nullptr).bytes);
    space.bytes = arena.bytes();
    return space;
  }

  i64 workspace_bytes(const Task<op::Roll> &task) const {
    return threads * space(task, nullptr).bytes;
  }
};

} // namespace sel::host_slide
