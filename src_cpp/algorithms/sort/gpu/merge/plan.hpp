// merge: rows that fit in local memory. Each item sorts its share in registers, and then pairs of
// runs merge until one is left. It is one launch, and needs no workspace.
#pragma once

#include "algorithms/sort/requests.hpp"
#include "algorithms/sort/thresholds.hpp"
#include "algorithms/top_k/requests.hpp"
#include "core/task.hpp"
#include "primitives/gpu/entry.hpp"

namespace sel::merge {

// The longest row of entries of this size.
inline i64 capacity(int entry_bytes, const Tuning &tuning) {
  return least<i64>(tuning[merge_length], kGroup * kPolicy.merge_items(entry_bytes));
}

// The size of a key with its index in the task's rows. A 64-bit key gives up bits to the index.
template <class R> int row_entry_bytes(const Task<R> &task) {
  return task.key_bytes() <= 2 && task.rows.length <= kShortEntryLength ? 4 : 8;
}

struct Strategy {
  static constexpr auto kName = "merge";
  static constexpr TopOrder kTopOrder = TopOrder::by_key;
  static constexpr bool kReadsLengths = true;

  static Fit fit(const Task<op::Sort> &task, const Machine &machine) {
    const i64 n = task.rows.length;
    return {n <= capacity(row_entry_bytes(task), machine.tuning),
            task.key_bytes() > 1 || n <= machine.tuning[byte_length] || task.rows.are_columns()};
  }

  static Fit fit(const Task<op::TopK> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length;
    return {n <= capacity(row_entry_bytes(task), tuning),
            n <= tuning[top_k_sort_length] ||
                task.request.k * 100 > n * tuning[top_k_sort_percent]};
  }

  // Its entries hold whole keys beside 32-bit indices into the long row.
  static Fit fit(const Task<op::OrderTop> &task, const Machine &machine) {
    const int entry_bytes = task.key_bytes() == 8 ? 16 : row_entry_bytes(task);
    return {task.request.k <= capacity(entry_bytes, machine.tuning) && task.rows.length >> 32 == 0};
  }

  template <class R> Strategy(const Task<R> &, const Machine &) {}
};

} // namespace sel::merge
