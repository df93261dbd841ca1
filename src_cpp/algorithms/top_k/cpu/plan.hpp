// host_top_k: a thread streams over a row with a limit, and collects the entries within it in its
// scratch. Whenever that fills, a selection keeps the best k and tightens the limit, so soon hardly
// a key passes. Threads that share a row each do that to a stretch, and one merges their results.
//
// For a k that is a large part of the row, it takes the first k of host_adaptive_sort's order
// instead.
#pragma once

#include "algorithms/sort/cpu/adaptive_sort/plan.hpp"
#include "algorithms/top_k/requests.hpp"
#include "algorithms/top_k/thresholds.hpp"
#include "primitives/cpu/schedule.hpp"

#include <optional>

namespace sel::host_top_k {

constexpr int kGlance = 64; // keys that are compared with the limit at once

// The entries that one thread holds: after a purge, k more and a glance may come in.
constexpr i64 room_for(i64 k) { return 2 * k + kGlance + kGlance / 2; }

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_top_k";
  static constexpr TopOrder kTopOrder = TopOrder::as_asked;
  static constexpr bool kReadsLengths = true;

  i64 room;
  i64 tail_ratio; // a stretch of so many times the keys that fit there takes a limit from its end
  i64 pass_ratio; // and looks for a closer one if more than one key in so many passes
  i64 pile_ratio; // a shorter one takes the closer one at once, if it has so many times k
  bool tries_presorted = false; // streaming would cost much more than a look at the order
  std::optional<host_adaptive_sort::SortSizes> sorter; // if it sorts
  i64 order_bytes = 0; // of the scratch, ahead of the sort's own; 0 if the results hold the order

  static Fit fit(const Task<op::TopK> &, const Machine &) { return {true}; }

  Strategy(const Task<op::TopK> &task, const Machine &machine)
      : RowSchedule(task, machine, sorts(task, machine) || has_long_stretches(task, machine)),
        room(room_for(task.request.k)), tail_ratio(machine.tuning[host_tail_ratio]),
        pass_ratio(machine.tuning[host_pass_ratio]), pile_ratio(machine.tuning[host_pile_ratio]) {
    const i64 n = task.rows.length;
    const int sharers = split ? threads : 1;
    if (!sorts(task, machine)) {
      const i64 buffer_bytes = room * (packs_narrow(task) ? 8 : 16);
      tries_presorted = task.request.k * 32 >= n;
      scratch_bytes = sharers * buffer_bytes;
      return;
    }
    sorter.emplace(task, machine.tuning, sharers, true);
    if (task.request.k < n || !task.request.has_wide_indices())
      order_bytes = round_up(n * 8, kWorkspaceAlignment);
    scratch_bytes = order_bytes + sorter->space(nullptr).bytes;
  }

  // Whether a key and its index fit in an entry of 8 bytes. Otherwise it has 16.
  static bool packs_narrow(const Task<op::TopK> &task) {
    return task.key_bytes() <= 4 && task.rows.length >> 32 == 0;
  }

private:
  static bool sorts(const Task<op::TopK> &task, const Machine &machine) {
    const i64 n = task.rows.length, k = task.request.k, key = task.key_bytes();
    if (task.request.lengths) return false;      // the sort is planned for one length
    const bool by_index = task.request.by_index; // which takes a pass after the sort
    // The sort can always be shared, and more than two threads make up for its extra work.
    const RowSchedule shared(task, machine, true);
    if (shared.split && shared.threads > 2 && !has_long_stretches(task, machine)) return true;
    // It gains most on 64-bit keys, whose entries it keeps to 8 bytes, and on keys that it counts.
    if (key == 8) return k * (by_index ? 3 : 5) + kGlance / 2 >= n;
    if (key == 1 || (key == 2 && n >> 16 != 0)) return k * (by_index ? 3 : 4) >= n;
    return !by_index && k * 2 >= n;
  }

  // A thread's stretch must have k elements, and with fewer than 2k it would drop too few to help.
  static bool has_long_stretches(const Task<op::TopK> &task, const Machine &machine) {
    const int threads = OnHost(task.rows.count * task.rows.length, machine).threads;
    return 2 * task.request.k * threads <= task.rows.length;
  }
};

} // namespace sel::host_top_k
