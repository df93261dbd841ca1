// host_elementwise: the kernels of elementwise, on the host's threads. Take, Truncate and
// FillAround have loops of their own.
#pragma once

#include "algorithms/elementwise/gpu/plan.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_elementwise {

struct Strategy : OnHost, elementwise::Strategy {
  static constexpr auto kName = "host_elementwise";

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine)
      : OnHost(task.rows.count * results(task), machine), elementwise::Strategy(task, machine) {}

private:
  template <class R> static i64 results(const Task<R> &task) { return task.rows.length; }
  static i64 results(const Task<op::Take> &task) { return task.request.count; }
};

} // namespace sel::host_elementwise
