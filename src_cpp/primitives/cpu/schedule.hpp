// What the plans of host strategies share: their threads, and how rows are handed to them.
#pragma once

#include "core/arena.hpp"
#include "core/task.hpp"

namespace sel {

constexpr i64 kThreadBytes = 448 << 10; // that each thread may have beyond the workspace's budget

// The base of every host strategy. `work` counts elements.
struct OnHost {
  int threads;
  bool brief; // too little work to hand to another thread

  OnHost(i64 work, const Machine &machine)
      : threads(
            int(clamped<i64>(work / machine.tuning[host_grain], 1, machine.device.compute_units))),
        brief(work < machine.tuning[host_grain]) {}

  // The workspace that each thread should stay within.
  template <class R> i64 thread_budget(const Task<R> &task, const Tuning &tuning) const {
    return workspace_budget(task, tuning) / threads + kThreadBytes;
  }

  // How many neighbouring columns a thread should copy at a time, if each takes `column_bytes` and
  // the thread needs `other_bytes` besides. That is a cache line's worth, as far as memory allows.
  // Less than half a line would multiply the reads, so it rather gives up some of the threads.
  template <class R>
  i64 fit_panel(const Task<R> &task, const Tuning &tuning, i64 column_bytes, i64 other_bytes) {
    const i64 budget = workspace_budget(task, tuning), rows = task.rows.count;
    const i64 line = kCacheLine / task.key_bytes();
    const auto most_for = [&](i64 sharers) {
      const i64 affordable = (budget / sharers + kThreadBytes - other_bytes) / column_bytes;
      return i64(
          std::bit_floor(u64(clamped<i64>(affordable, 0, least(line, ceil_div(rows, sharers))))));
    };
    const i64 panel = greatest(most_for(threads), least(most_for(least(threads, 2)), line / 2));
    if (panel == 0) return 0;
    const i64 excess = panel * column_bytes + other_bytes - kThreadBytes;
    threads = int(least<i64>(threads, ceil_div(rows, panel)));
    if (excess > 0) threads = int(least<i64>(threads, budget / excess));
    return panel;
  }

  // Whether the threads do better to share each row than to take whole ones.
  bool should_split(const Rows &rows, const Tuning &tuning) const {
    const i64 idle = round_up(rows.count, threads) - rows.count;
    return threads > 1 && rows.length >= tuning[host_split_length] &&
           idle * tuning[host_idle_ratio] > rows.count;
  }
};

// The memory of one thread, or of all of them if they share each row.
struct RowSpace {
  void *panel;
  void *values; // of the panel's rows, if they are not contiguous in the results
  void *indices;
  void *scratch; // the strategy's own
  i64 bytes;
};

// The base of those that take one row at a time, from primitives/cpu/rows-inl.hpp.
struct RowSchedule : OnHost {
  bool split;            // the threads share each row
  i64 panel = 0;         // strided rows that a thread gathers at a time
  i64 scratch_bytes = 0; // the strategy sets it

  // `may_split` is whether the strategy has a way for threads to share a row.
  template <class R>
  RowSchedule(const Task<R> &task, const Machine &machine, bool may_split)
      : OnHost(task.rows.count * task.rows.length, machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, rows = task.rows.count, key = task.key_bytes();
    split = may_split && should_split(task.rows, tuning);
    if (split) return;
    threads = int(least<i64>(threads, rows));
    if (!task.rows.are_columns()) return;
    OnHost gathering = *this;
    const i64 wanted = gathering.fit_panel(task, tuning, n * key + kept(task) * (key + 8), 0);
    if (wanted > 1) panel = wanted, threads = gathering.threads;
  }

  template <class R> static bool stages_results(const Task<R> &task) {
    return kept(task) != 0 && task.rows.out_step != 1;
  }

  template <class R> RowSpace space(const Task<R> &task, void *base) const {
    const bool indices = task.request.has_indices();
    const bool values = bool(task.request.values);
    const i64 staged = stages_results(task) ? greatest<i64>(panel, 1) * kept(task) : 0;
    Arena arena(base);
    RowSpace space;
    space.panel = arena.take(panel * task.rows.length * task.key_bytes());
    space.values = arena.take(values ? staged * task.key_bytes() : 0);
    space.indices = arena.take(indices ? staged * (task.request.has_wide_indices() ? 8 : 4) : 0);
    space.scratch = arena.take(scratch_bytes);
    space.bytes = arena.bytes();
    return space;
  }

  template <class R> i64 workspace_bytes(const Task<R> &task) const {
    return space(task, nullptr).bytes * (split ? 1 : threads);
  }
};

} // namespace sel
