// host_group_by_label: the counting sort of group_by_label, on the host.
#pragma once

#include "algorithms/groups/requests.hpp"
#include "algorithms/groups/thresholds.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_group_by_label {

// With many groups in no order, every move would miss the cache. So such moves first wait in one of
// kQueues queues, by the stretch that they go to, and a full queue makes all of its moves at once.
constexpr int kQueues = 256;

template <class T> struct QueuedMove {
  u32 place;
  T value;
};

// Each thread has a piece of the row and its own count for each group, so the sort is stable.
struct Strategy : OnHost {
  static constexpr auto kName = "host_group_by_label";

  i64 pitch; // of the counts. The group after the last has the elements that are dropped
  i64 queue_bytes = 0;

  static Fit fit(const Task<op::GroupByLabel> &task, const Machine &) {
    return {task.request.fits(task.rows.length)};
  }

  Strategy(const Task<op::GroupByLabel> &task, const Machine &machine)
      : OnHost(task.rows.length, machine), pitch(round_up(task.request.groups + 1, kCacheLine)) {
    const i64 n = task.rows.length, bytes = task.request.moved_bytes();
    const i64 budget = machine.tuning[workspace_floor] + n * bytes / 4;
    threads = int(clamped<i64>(budget / (pitch * i64(sizeof(u32))), 1, threads));
    if (least(task.request.groups, n * bytes / kCacheLine) > machine.tuning[host_open_groups])
      queue_bytes =
          round_up(ceil_div(n * bytes / 2, threads * kQueues), 2 * kCacheLine) + kCacheLine;
  }

  i64 count_bytes() const { return threads * pitch * i64(sizeof(u32)); }
  // The weights have queues of their own, after those of the elements.
  i64 workspace_bytes(const Task<op::GroupByLabel> &task) const {
    return count_bytes() + (task.request.weights ? 2 : 1) * threads * kQueues * queue_bytes;
  }
};

} // namespace sel::host_group_by_label
