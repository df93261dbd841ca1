// Where the planner meets the code that runs a strategy. The build compiles each strategy by
// itself, through its back end's strategy.cpp, so this file must include no strategy's plan.
#pragma once

#include "algorithms/elementwise/requests.hpp"
#include "algorithms/extremes/requests.hpp"
#include "algorithms/groups/requests.hpp"
#include "algorithms/mode/requests.hpp"
#include "algorithms/partition/requests.hpp"
#include "algorithms/ragged/requests.hpp"
#include "algorithms/ranks/requests.hpp"
#include "algorithms/search/requests.hpp"
#include "algorithms/select/requests.hpp"
#include "algorithms/sort/requests.hpp"
#include "algorithms/statistics/requests.hpp"
#include "algorithms/top_k/requests.hpp"
#include "algorithms/top_p/requests.hpp"
#include "algorithms/unique/requests.hpp"
#include "algorithms/windows/requests.hpp"
#include "core/task.hpp"

#include <variant>

// For a back end's strategy.cpp: compiles `run` for the strategy SEL_STRATEGY and the key type K,
#define SEL_COMPILE_RUN(K, Backend)                                                                \
  template void run<K>(Backend &, const SEL_STRATEGY &, const AnyTask &, const Buffers &);
// or for all four key types.
#define SEL_COMPILE_RUNS(Backend)                                                                  \
  SEL_COMPILE_RUN(u8, Backend)                                                                     \
  SEL_COMPILE_RUN(u16, Backend)                                                                    \
  SEL_COMPILE_RUN(u32, Backend)                                                                    \
  SEL_COMPILE_RUN(u64, Backend)

namespace sel {

template <class... R> using TaskOf = std::variant<Task<R>...>;

using AnyTask =
    TaskOf<op::Sort, op::TopK, op::OrderTop, op::Select, op::SelectSorted, op::Extreme,
           op::Quantiles, op::Spread, op::GroupByLabel, op::Roll, op::Filter, op::KeepTop,
           op::Search, op::SearchRows, op::CountRuns, op::WriteRuns, op::CountValues, op::Partition,
           op::Rank, op::Take, op::Copy, op::Fill, op::FillAround, op::Write, op::Truncate,
           op::PackKeys, op::ComplexKeys, op::ConvertMembers, op::Mode, op::DropElements,
           op::PackColumns, op::CheckOffsets, op::RaggedSort>;

template <class S, class R>
concept Serves = requires(const Task<R> &task, const Machine &machine) { S::fit(task, machine); };

constexpr int kMaxOperands = 8;

// The memory of one launch.
struct Buffers {
  Blocks workspace;
  void *operands[kMaxOperands]; // in the order of the request's fields
  void *table;                  // room in the workspace for a query's table, for kernels to read
};

// K is the unsigned integer as wide as an element, B the back end, and S the strategy.
template <class K, class B, class S>
void run(B &backend, const S &strategy, const AnyTask &task, const Buffers &buffers);

template <class R> Job<R> job_of(const Task<R> &task, const Buffers &buffers) {
  Job<R> job{task, buffers.workspace[0], buffers.workspace};
  for_each_field(job.request, [address = buffers.operands]<class F>(F &field) mutable {
    if constexpr (kIsOperand<F>) field.data = static_cast<decltype(field.data)>(*address++);
  });
  return job;
}

// Calls use(job) with the task as its own type. Only the requests that S serves are compiled.
template <class S, class Use> void with_job(const AnyTask &any, const Buffers &buffers, Use use) {
  const auto with_task = [&]<class R>(const Task<R> &task) {
    if constexpr (Serves<S, R>) use(job_of(task, buffers));
  };
  std::visit(with_task, any);
}

} // namespace sel
