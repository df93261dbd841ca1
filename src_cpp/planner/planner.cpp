// Chooses a strategy. Each says for itself when it fits, and sets its own sizes.
#include "planner/plan.hpp"

#include <stdexcept>

namespace sel {
namespace {

template <class S> Unfinished unfinished_by(const Task<op::TopK> &task, const Machine &machine) {
  const TopOrder asked = task.request.by_index ? TopOrder::by_index : TopOrder::by_key;
  if (S::kTopOrder == TopOrder::as_asked || S::kTopOrder == asked || task.request.k == 1)
    return Unfinished::nothing;
  const Task<op::OrderTop> order{task.type, task.rows, {task.request}};
  if (merge::Strategy::fit(order, machine).applies) return Unfinished::order_top;
  return S::kTopOrder == TopOrder::by_index ? Unfinished::sort_by_key : Unfinished::sort;
}

template <class S, class R> bool ignores_lengths(const Task<R> &task) {
  if constexpr (std::same_as<R, op::TopK> && !requires { S::kReadsLengths; })
    return bool(task.request.lengths);
  return false;
}

// Sorting k results takes as many launches as sorting the row, and a gather of the indices besides.
bool sorts_needlessly(const Task<op::TopK> &task, Unfinished unfinished, const Tuning &tuning) {
  if (task.request.by_index || unfinished < Unfinished::sort_by_key) return false;
  const i64 n = task.rows.length;
  return task.request.k * 100 > n * task.key_bytes() * tuning[long_top_k_percent] ||
         n * task.rows.count < tuning[long_top_k_elements];
}

template <class R> void check_device(const Task<R> &task, const Device &device) {
  if (device.local_bytes < kLocalBytes || device.max_group < kGroup)
    throw std::invalid_argument("the device needs 32 KB of local memory and groups of 256 items");
  if constexpr (requires { task.request.needs_float64(); }) {
    if (task.request.needs_float64() && !device.has_float64)
      throw std::invalid_argument("the device cannot interpolate in float64");
  }
}

// Kernels cannot read the host's table of targets, so run_kernels.hpp writes them a copy.
void reserve_table(Plan &plan, const Query &query) {
  if (query.count == 1) return;
  plan.table_offset = round_up(plan.workspace_bytes[0], kWorkspaceAlignment);
  plan.workspace_bytes[0] = plan.table_offset + query.count * sizeof(Target);
}

template <class S, class R> Plan plan_with(const Task<R> &task, const Machine &machine) {
  const S strategy(task, machine);
  Plan plan{task, AnyStrategy(std::in_place_type<S>, strategy)};
  if constexpr (requires { strategy.workspace_bytes(task); })
    plan.workspace_bytes = BlockSizes{strategy.workspace_bytes(task)};
  if constexpr (std::same_as<R, op::TopK>) {
    plan.unfinished = unfinished_by<S>(task, machine);
    plan.needs_padding = ignores_lengths<S>(task) || plan.unfinished > Unfinished::order_top;
  }
  if constexpr (std::same_as<R, op::Mode>) plan.loses_to_sort = strategy.needs_sort;
  if constexpr (kOnHost<S>) {
    plan.brief = strategy.brief;
  } else {
    check_device(task, machine.device);
    if constexpr (std::derived_from<R, op::Select>) reserve_table(plan, task.request.query);
  }
  return plan;
}

// The first strategy, from number `Next` on, that applies and has this `name`, if one is given.
template <size_t Next = 0, class R>
std::optional<Plan> first_plan(const Task<R> &task, const Machine &machine,
                               std::optional<std::string_view> name, bool must_be_good) {
  if constexpr (Next == std::variant_size_v<AnyStrategy>) {
    return std::nullopt;
  } else {
    using S = std::variant_alternative_t<Next, AnyStrategy>;
    if constexpr (Serves<S, R>) {
      const Fit fit = S::fit(task, machine);
      // A CPU runs kernels only if they are forced on it.
      const bool runs = kOnHost<S> ? machine.device.is_cpu : !machine.device.is_cpu || name;
      const bool is_good = fit.good && !ignores_lengths<S>(task);
      const bool is_wanted = (!name || name == S::kName) && (is_good || !must_be_good);
      if (runs && fit.applies && is_wanted) return plan_with<S>(task, machine);
    }
    return first_plan<Next + 1>(task, machine, name, must_be_good);
  }
}

template <class R>
Plan plan_task(const Task<R> &task, const Machine &machine,
               std::optional<std::string_view> forced) {
  if (const auto plan = forced ? first_plan(task, machine, forced, false) : std::nullopt)
    return *plan;
  if (auto plan = first_plan(task, machine, std::nullopt, true)) {
    if constexpr (std::same_as<R, op::TopK>)
      plan->loses_to_sort = sorts_needlessly(task, plan->unfinished, machine.tuning);
    return *plan;
  }
  if (auto plan = first_plan(task, machine, std::nullopt, false)) {
    plan->loses_to_sort = true;
    return *plan;
  }
  if constexpr (OneOf<R, op::Sort, op::TopK, op::Partition>) {
    throw std::invalid_argument("a GPU orders fewer than 2**32 elements of one row, but got " +
                                std::to_string(kept(task)));
  }
  if constexpr (std::same_as<R, op::RaggedSort>)
    throw std::invalid_argument("a GPU takes fewer than 2**32 elements and rows, and k < 2**31");
  throw std::invalid_argument(std::string("this device has no strategy for ") + R::kName);
}

} // namespace

Plan make_plan(const AnyTask &task, const Machine &machine,
               std::optional<std::string_view> forced) {
  return std::visit([&](const auto &own) { return plan_task(own, machine, forced); }, task);
}

} // namespace sel
