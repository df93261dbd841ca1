// host_items: the kernels of `items` on the host's threads. Take and Label have loops of their own,
// in run-inl.hpp.
#pragma once

#include "simd/schedule.hpp"
#include "strategies/items/plan.hpp"

namespace sel::host_items {

struct Strategy : OnHost, items::Strategy {
  static constexpr auto kName = "host_items";

  using items::Strategy::fit;

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine)
      : OnHost(work(task, machine.tuning), machine), items::Strategy(task, machine) {}

private:
  template <class R> static i64 work(const Task<R> &task, const Tuning &) {
    return task.rows.count * task.rows.length;
  }
  static i64 work(const Task<op::Take> &task, const Tuning &) {
    return task.rows.count * task.request.count;
  }
  static i64 work(const Task<op::Search> &task, const Tuning &tuning) {
    return task.request.needle_count * tuning.host_needle_cost;
  }
  static i64 work(const Task<op::SearchRows> &task, const Tuning &tuning) {
    return task.rows.count * task.request.needle_count * tuning.host_needle_cost;
  }
};

} // namespace sel::host_items
