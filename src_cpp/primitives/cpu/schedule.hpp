// What the plans of host strategies share: their threads, and how rows are handed to them.
#pragma once

#include "core/arena.hpp"
#include "core/task.hpp"

namespace sel {

// The base of every host strategy. `work` counts elements.
struct OnHost {
  int threads;
  bool brief; // too little work to hand to another thread

  OnHost(i64 work, const Machine &machine)
      : threads(
            int(clamped<i64>(work / machine.tuning[host_grain], 1, machine.device.compute_units))),
        brief(work < machine.tuning[host_grain]) {}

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
    // Gather a cache line's worth of neighbouring rows, as far as the memory bound allows.
    const i64 row_bytes = n * key + kept(task) * (key + 8);
    const i64 affordable = workspace_budget(task, tuning) / threads / row_bytes;
    const i64 wanted = least(least(kCacheLine / key, affordable), ceil_div(rows, threads));
    panel = wanted > 1 ? i64(std::bit_floor(u64(wanted))) : 0;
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
