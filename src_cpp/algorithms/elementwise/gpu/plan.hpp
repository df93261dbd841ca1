// elementwise: each of the small steps has an item for each result, and needs no local memory or
// workspace.
#pragma once

#include "algorithms/elementwise/requests.hpp"
#include "core/task.hpp"

namespace sel::elementwise {

template <class R>
concept Served = OneOf<R, op::Take, op::Copy, op::Fill, op::FillAround, op::Write, op::Truncate,
                       op::PackKeys, op::PackColumns, op::ComplexKeys, op::ConvertMembers>;

struct Strategy {
  static constexpr auto kName = "elementwise";

  template <Served R> static Fit fit(const Task<R> &, const Machine &) { return {true}; }

  template <class R> Strategy(const Task<R> &, const Machine &) {}
};

} // namespace sel::elementwise
