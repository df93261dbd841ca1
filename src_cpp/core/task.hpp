// What a strategy is given: a task and a machine when it is planned, and a job when it runs.
//
// A strategy is a struct in its own folder's plan.hpp. It has:
//
//   kName                      as `explain` shows it
//   static fit(task, machine)  an overload for each operation that it serves
//   a constructor              from the same two, which sets its sizes
//   workspace_bytes(task)      if it needs any: one size, or BlockSizes
//   kTopOrder                  if it serves TopK
//   kReadsLengths              if it then also heeds the request's `lengths`
#pragma once

#include "core/arena.hpp"
#include "core/epilogue.hpp"
#include "core/request.hpp"
#include "core/sizes.hpp"
#include "core/tuning.hpp"

#include <concepts>
#include <limits>

namespace sel {

template <class T, class... Options>
concept OneOf = (std::same_as<T, Options> || ...);

namespace op {
struct Select;
}

// A request, and the rows that it is about.
template <class R> struct Task {
  Type type;
  Rows rows;
  R request;

  int key_bytes() const { return size_of(type); }
  bool has_several_targets() const {
    if constexpr (std::same_as<R, op::Select>) return request.query.count > 1;
    return false;
  }
};

struct Device {
  bool is_cpu = false;   // it may run host strategies
  i64 compute_units = 1; // cores, each of which runs whole groups
  i64 local_bytes = kLocalBytes;
  i64 max_group = kGroup;
  bool has_float64 = true;
  bool groups_progress = false; // a group that has started goes on while others wait for it
  i64 max_allocation = std::numeric_limits<i64>::max(); // in bytes
};

struct Machine {
  Device device;
  Tuning tuning;

  // The groups that keep the whole device busy.
  i64 busy_groups() const { return device.compute_units * tuning[groups_per_unit]; }
};

// A strategy `applies` if it gives the right answer, and is `good` if it should be taken.
struct Fit {
  bool applies;
  bool good = true;
};

// How a strategy leaves the results of a TopK.
enum class TopOrder : u8 { unordered, by_index, by_key, as_asked };

// A task with its memory: its operands have their addresses, and it has a workspace.
template <class R> struct Job : Task<R> {
  void *workspace; // the first of the blocks
  Blocks blocks;
};

// The leading elements of the stable order that are a row's results. A selection has none.
template <class R> i64 kept(const Task<R> &task) {
  if constexpr (requires { task.request.results(0); })
    return task.request.results(task.rows.length);
  return 0;
}

// The workspace that a strategy should stay within, where it has a choice.
template <class R>
i64 workspace_budget(const Task<R> &task, const Tuning &tuning, const Threshold &percent) {
  const i64 input = task.rows.count * task.rows.length * task.key_bytes();
  return tuning[workspace_floor] + input / 100 * tuning[percent];
}

template <class R> i64 workspace_budget(const Task<R> &task, const Tuning &tuning) {
  const bool several = task.has_several_targets();
  return workspace_budget(task, tuning, several ? several_targets_percent : workspace_percent);
}

// A job as the typed arguments of kernels. K is the unsigned integer as wide as an element.
template <class K, class R> Input<K> input_of(const Job<R> &job) {
  Ordering ordering;
  if constexpr (requires { job.request.ordering; }) ordering = job.request.ordering;
  return {static_cast<const K *>(job.request.x.data), job.rows, Codec<K>(job.type, ordering)};
}

template <class K, class R> Output<K> output_of(const Job<R> &job) {
  return {static_cast<K *>(job.request.values.data), indices_of(job.request.indices)};
}

template <class K, class Real, class R>
Epilogue<K, Real> epilogue_of(const Job<R> &job, const Query &query) {
  return {{job.type, input_of<K>(job).codec, job.request.values.data},
          query,
          output_of<K>(job).indices};
}

// Calls `use` with a selection's epilogue, in the precision that it asks for.
template <class K, class R, class Use> void with_epilogue(const Job<R> &job, Use use) {
  if (job.request.needs_float64()) {
    use(epilogue_of<K, double>(job, job.request.query));
  } else {
    use(epilogue_of<K, float>(job, job.request.query));
  }
}

} // namespace sel
