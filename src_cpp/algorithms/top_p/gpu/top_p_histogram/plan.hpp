// top_p_histogram: keep_top for rows of any length. Passes over the row narrow the search for its
// cut with histograms, as top_p/search.hpp describes. passes.hpp makes one pass, and kernel.hpp
// says which of them each launch makes.
#pragma once

#include "algorithms/top_p/requests.hpp"
#include "algorithms/top_p/sizes.hpp"
#include "core/counter.hpp"

namespace sel::top_p_histogram {

using namespace top_p;

// What the groups that share a row leave each other.

struct Space {
  u32 *arrivals;  // [row]. This and the next two are zero between passes
  u32 *listed;    // [row]
  Counter *bins;  // [row][bin]
  void *searches; // [row]
  void *surveys;  // [row][part], of two keys each
  Listed *lists;  // [row][list_length]
  i64 bytes;
};

struct Strategy {
  static constexpr auto kName = "top_p_histogram";

  TopPSizes sizes;
  int parts;  // groups to a row
  int rounds; // the histograms that they share. The last of them to finish makes any more alone

  static Fit fit(const Task<op::KeepTop> &, const Machine &) { return {true}; }

  Strategy(const Task<op::KeepTop> &task, const Machine &machine)
      : sizes(task.rows.length, machine.tuning) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length;
    const i64 resident = machine.device.compute_units * tuning[top_p_groups_per_unit];
    parts = int(greatest<i64>(least(resident / task.rows.count, n / tuning[top_p_part]), 1));
    if (workspace_bytes(task) > workspace_budget(task, tuning)) parts = 1;

    // A launch that finds nothing to do still costs microseconds, which only a long row can spare.
    const i64 longest_search = 1 + ceil_div(8 * task.key_bytes(), sizes.bin_bits) +
                               ceil_div(bit_length(n), sizes.bin_bits);
    const op::KeepTop &request = task.request;
    const int searches = (request.count || request.counts) + (request.share || request.shares);
    rounds = searches * int(n < tuning[top_p_long_length] ? tuning[top_p_rounds] : longest_search);
  }

  Space space(const Task<op::KeepTop> &task, void *base) const {
    const i64 rows = parts > 1 ? task.rows.count : 0;
    Arena arena(base);
    Space space;
    space.arrivals = arena.take<u32>(rows);
    space.listed = arena.take<u32>(rows);
    space.bins = arena.take<Counter>(rows * sizes.bins());
    space.searches = arena.take(rows * kSearchBytes);
    space.surveys = arena.take<u64>(rows * parts * 2);
    space.lists = arena.take<Listed>(rows * sizes.list_length);
    space.bytes = arena.bytes();
    return space;
  }

  i64 workspace_bytes(const Task<op::KeepTop> &task) const { return space(task, nullptr).bytes; }
};

} // namespace sel::top_p_histogram
