// mode: an item sorts a short row in its registers, and finds its longest run there. Longer rows
// arrive sorted, and items look for the longest run in parts of them; see
// algorithms/mode/kernels.hpp.
#pragma once

#include "algorithms/mode/requests.hpp"
#include "algorithms/mode/thresholds.hpp"
#include "core/task.hpp"

namespace sel::mode {

constexpr int kJoined = 32; // parts that one item joins

// The longest run that starts in a part of a sorted row. The run of the greatest key is counted
// apart, since dropped elements have that key too.
struct PartMode {
  u64 key;
  i64 count;
  i64 of_last_key; // less the part's dropped elements
};

struct Strategy {
  static constexpr auto kName = "mode";

  bool needs_sort = false; // of these rows, before they can be launched
  i64 parts = 0;           // of a sorted row

  template <OneOf<op::Mode, op::DropElements> R> static Fit fit(const Task<R> &, const Machine &) {
    return {true};
  }

  Strategy(const Task<op::DropElements> &, const Machine &) {}
  Strategy(const Task<op::Mode> &task, const Machine &machine)
      : Strategy(task, machine, kPolicy.network_items(task.key_bytes()),
                 machine.tuning[mode_items]) {}

  template <class R> i64 workspace_bytes(const Task<R> &task) const {
    return task.rows.count * parts * i64(sizeof(PartMode));
  }

protected:
  // `longest` is that of a row that need not be sorted.
  Strategy(const Task<op::Mode> &task, const Machine &machine, i64 longest, i64 items)
      : needs_sort(!task.request.is_sorted && task.rows.length > longest) {
    const i64 most = least(task.rows.length / machine.tuning[mode_part], items / task.rows.count);
    if (task.request.is_sorted) parts = greatest<i64>(most, 1);
  }
};

} // namespace sel::mode
