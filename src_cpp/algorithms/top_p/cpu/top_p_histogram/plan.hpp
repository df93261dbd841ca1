// host_top_p_histogram: the passes of top_p/search.hpp, on the host.
#pragma once

#include "algorithms/top_p/requests.hpp"
#include "algorithms/top_p/sizes.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_top_p_histogram {

using top_p::Listed;
using top_p::TopPSizes;

// Each thread has bins and a list. They share each row, or else take whole ones.
struct Strategy : OnHost {
  static constexpr auto kName = "host_top_p_histogram";

  struct Space {
    u64 *bins;
    Listed *list;
    i64 bytes;
  };

  TopPSizes sizes;
  bool split;

  static Fit fit(const Task<op::KeepTop> &, const Machine &) { return {true}; }

  Strategy(const Task<op::KeepTop> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine),
        sizes(task.rows.length, machine.tuning), split(should_split(task.rows, machine.tuning)) {
    if (!split) threads = int(least<i64>(threads, task.rows.count));
  }

  Space space(void *base) const {
    Arena arena(base);
    return {arena.take<u64>(sizes.bins()), arena.take<Listed>(sizes.list_length), arena.bytes()};
  }

  i64 workspace_bytes(const Task<op::KeepTop> &) const { return threads * space(nullptr).bytes; }
};

} // namespace sel::host_top_p_histogram
