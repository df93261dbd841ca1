// From a plan and its memory to the code for its strategy and key width.
#pragma once

#include "planner/plan.hpp"

#include <array>

namespace sel {

// The dispatch vector: a type id selects the instantiation for its key width.
template <class B, class S>
constexpr auto kRunByType = [] {
  std::array<void (*)(B &, const S &, const AnyTask &, const Buffers &), kTypeCount> by_type{};
  for (int id = 0; id < kTypeCount; ++id) {
    const int bytes = size_of(part_of(Type(id)));
    by_type[id] = bytes == 1   ? run<u8, B, S>
                  : bytes == 2 ? run<u16, B, S>
                  : bytes == 4 ? run<u32, B, S>
                               : run<u64, B, S>;
  }
  return by_type;
}();

template <class B> void dispatch(B &backend, const Plan &plan, const Buffers &buffers) {
  const Type type = std::visit([](const auto &task) { return task.type; }, plan.task);
  const auto run_with = [&]<class S>(const S &strategy) {
    if constexpr (kOnHost<S> == kIsHost<B>)
      kRunByType<B, S>[int(type)](backend, strategy, plan.task, buffers);
  };
  std::visit(run_with, plan.strategy);
}

} // namespace sel
