// host_top_k: a thread streams over a row with a limit, and collects the entries within it in its
// scratch. Whenever that fills, a selection keeps the best k and tightens the limit, so soon hardly
// a key passes. Threads that share a row each do that to a stretch, and one merges their results.
#pragma once

#include "simd/schedule.hpp"

namespace sel::host_top_k {

constexpr int kGlance = 64; // keys that are compared with the limit at once

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_top_k";
  static constexpr TopOrder kTopOrder = TopOrder::as_asked;

  i64 room;       // entries that one thread holds: after a purge, k more and a glance may come in
  i64 tail_ratio; // a stretch of so many times the keys that fit there takes a limit from its end
  i64 pass_ratio; // and looks for a closer one if more than one key in so many passes

  static Fit fit(const Task<op::TopK> &, const Machine &) { return {true}; }

  Strategy(const Task<op::TopK> &task, const Machine &machine)
      : RowSchedule(task, machine, has_long_stretches(task, machine)),
        room(2 * task.request.k + kGlance + kGlance / 2),
        tail_ratio(machine.tuning.host_tail_ratio), pass_ratio(machine.tuning.host_pass_ratio) {
    scratch_bytes = (split ? threads : 1) * room * (packs_narrow(task) ? 8 : 16);
  }

private:
  // A thread's stretch must have k elements, and with fewer than 2k it would drop too few to help.
  static bool has_long_stretches(const Task<op::TopK> &task, const Machine &machine) {
    const int threads = OnHost(task.rows.count * task.rows.length, machine).threads;
    return 2 * task.request.k * threads <= task.rows.length;
  }
};

} // namespace sel::host_top_k
