// network: short rows, one item each, sorted in registers by a fixed network. On a leading axis
// neighbouring items read neighbouring columns, so the array is read in place.
// It is one launch, and needs no workspace.
#pragma once

#include "algorithms/select/requests.hpp"
#include "algorithms/sort/requests.hpp"
#include "algorithms/sort/thresholds.hpp"
#include "algorithms/top_k/requests.hpp"
#include "core/task.hpp"

namespace sel::network {

// Whether neighbouring items use all that their loads fetch, if each reads a row alone.
inline bool suits_items(const Rows &rows, const Tuning &tuning) {
  return rows.are_columns() || rows.length <= tuning[item_row_length];
}

template <class R> int capacity(const Task<R> &task) {
  return kPolicy.network_items(task.key_bytes());
}

// From kLeastHalfNetwork keys on, there are kernels that sort only the lower half of the ranks.
constexpr int kLeastHalfNetwork = 32;

constexpr int next_half_network(int size) { return size + (size < 64 ? 8 : 16); }

inline bool needs_half(const Task<op::Select> &task) {
  int size = kLeastHalfNetwork;
  while (size < task.rows.length) size = next_half_network(size);
  return task.request.query.last_rank(task.rows.length) <= size / 2;
}

struct Strategy {
  static constexpr auto kName = "network";
  static constexpr TopOrder kTopOrder = TopOrder::by_key;
  static constexpr bool kReadsLengths = true;

  bool half = false; // the lower half of the ranks is enough

  template <OneOf<op::Sort, op::TopK> R>
  static Fit fit(const Task<R> &task, const Machine &machine) {
    return {task.rows.length <= capacity(task), suits_items(task.rows, machine.tuning)};
  }
  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    const i64 n = task.rows.length;
    const Tuning &tuning = machine.tuning;
    const bool stays_busy =
        task.request.query.count <= tuning[serial_targets] || task.rows.count >= tuning[item_rows];
    if (n <= capacity(task)) return {true, stays_busy || n == 1};
    return {n <= kPolicy.half_network_items(task.key_bytes()) && needs_half(task),
            task.rows.are_columns() && !task.request.has_indices()};
  }

  template <class R> Strategy(const Task<R> &, const Machine &) {}
  Strategy(const Task<op::Select> &task, const Machine &) : half(needs_half(task)) {}
};

} // namespace sel::network
