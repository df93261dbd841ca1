// From a plan and its memory to the code for its key width, strategy and operation.
#pragma once

#include "planner/plan.hpp"

#include <array>
#include <cstring>

namespace sel {

struct Buffers {
  Blocks workspace;
  void *operands[kMaxOperands]; // in the order of the request's kOperands
};

// The build compiles each back end's instances.cpp once for each width, with SEL_KEY set to it.
template <class K, class B> void run(B &backend, const Plan &plan, const Buffers &buffers);

// The dispatch vector: a type id selects the instantiation for its key width.
template <class B> void dispatch(B &backend, const Plan &plan, const Buffers &buffers) {
  using Runner = void (*)(B &, const Plan &, const Buffers &);
  static constexpr auto runners = [] {
    std::array<Runner, kTypeCount> by_type{};
    for (int id = 0; id < kTypeCount; ++id) {
      const int bytes = size_of(part_of(Type(id)));
      by_type[id] = bytes == 1   ? run<u8, B>
                    : bytes == 2 ? run<u16, B>
                    : bytes == 4 ? run<u32, B>
                                 : run<u64, B>;
    }
    return by_type;
  }();
  const Type type = std::visit([](const auto &task) { return task.type; }, plan.task);
  runners[int(type)](backend, plan, buffers);
}

template <class R> Job<R> job_of(const Task<R> &task, const Buffers &buffers) {
  static_assert(R::kOperands.size() <= kMaxOperands);
  static_assert(sizeof(typename R::Operands) == R::kOperands.size() * sizeof(void *));
  Job<R> job{task, {}, buffers.workspace[0], buffers.workspace};
  std::memcpy(&job.operands, buffers.operands, sizeof job.operands);
  return job;
}

// Calls `use` if the strategy is there, and serves the task. Only those pairs are compiled.
template <class S, class R, class Use>
  requires Serves<S, R>
void use_if_chosen(const S *strategy, const Task<R> *task, const Buffers *buffers, Use *use) {
  if (strategy) (*use)(*strategy, job_of(*task, *buffers));
}
inline void use_if_chosen(const void *, const void *, const Buffers *, void *) {}

// Calls use(strategy, job), each as its own type.
template <class Use> void with_job(const Plan &plan, const Buffers &buffers, Use use) {
  const auto with_task = [&]<class... S>(const std::variant<S...> &strategy, const auto &task) {
    (use_if_chosen(std::get_if<S>(&strategy), &task, &buffers, &use), ...);
  };
  std::visit([&](const auto &task) { with_task(plan.strategy, task); }, plan.task);
}

} // namespace sel
