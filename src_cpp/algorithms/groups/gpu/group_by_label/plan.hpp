// regroup: a counting sort of one row by its labels. The labels are read twice: to count each
// group, and, once the sums of those counts have given it a stretch, to move its elements there.
//
// If the labels change in between, some places get any value. None is written out of range.
#pragma once

#include "algorithms/statistics/slices.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::regroup {

// Places have 32 bits.
inline Fit fit_of(const Task<op::Regroup> &task) {
  return {task.rows.length >> 32 == 0 && task.request.groups >> 31 == 0};
}

inline int moved_bytes(const Task<op::Regroup> &task) {
  return task.request.elements ? size_of(task.request.elements.type) : sizeof(u32);
}

struct Strategy {
  static constexpr auto kName = "items";

  // With many groups, an atomic for each element is most of the work. So where there is room, the
  // count keeps what its atomics returned, each element's turn in its group, and the move needs
  // none.
  bool keeps_turns;

  static Fit fit(const Task<op::Regroup> &task, const Machine &) { return fit_of(task); }

  Strategy(const Task<op::Regroup> &task, const Machine &machine)
      : keeps_turns(task.request.groups > machine.tuning.seated_groups && task.request.elements &&
                    moved_bytes(task) >= int(sizeof(u32))) {}

  i64 workspace_bytes(const Task<op::Regroup> &task) const {
    return keeps_turns ? task.rows.length * i64(sizeof(u32)) : 0;
  }
};

// With many groups in no order, every move would miss the cache. So such moves first wait in one of
// kQueues queues, by the stretch that they go to, and a full queue makes all of its moves at once.
constexpr int kQueues = 256;

template <class T> struct Move {
  u32 place;
  T value;
};

// Each thread has a piece of the row and its own count for each group, so the sort is stable.
struct HostStrategy : OnHost {
  static constexpr auto kName = "host_items";

  i64 pitch; // of the counts. The group after the last has the elements that are dropped
  i64 queue_bytes = 0;

  static Fit fit(const Task<op::Regroup> &task, const Machine &) { return fit_of(task); }

  HostStrategy(const Task<op::Regroup> &task, const Machine &machine)
      : OnHost(task.rows.length, machine), pitch(round_up(task.request.groups + 1, kCacheLine)) {
    const i64 n = task.rows.length, bytes = moved_bytes(task);
    const i64 budget = machine.tuning.workspace_floor + n * bytes / 4;
    threads = int(clamped<i64>(budget / (pitch * i64(sizeof(u32))), 1, threads));
    if (least(task.request.groups, n * bytes / kCacheLine) > machine.tuning.host_open_groups)
      queue_bytes =
          round_up(ceil_div(n * bytes / 2, threads * kQueues), 2 * kCacheLine) + kCacheLine;
  }

  i64 count_bytes() const { return threads * pitch * i64(sizeof(u32)); }
  i64 workspace_bytes(const Task<op::Regroup> &) const {
    return count_bytes() + threads * kQueues * queue_bytes;
  }
};

// Labels are read as their raw bits, so a negative one is a large one.
template <class K> struct Labels {
  Row<K> row;
  Where where;
  u64 limit; // of those that name a group

  explicit Labels(const Job<op::Regroup> &job)
      : row{static_cast<const K *>(job.operands.x), job.rows.length, job.rows.stride,
            Codec<K>(job.type, {}).unordered()},
        where(Where::of(job)), limit(job.request.groups) {
    if (is_signed_integer(job.type)) limit = least<u64>(limit, kSignBit<K>);
  }
};

} // namespace sel::regroup
