#pragma once

#include "algorithms/ragged/gpu/quantiles.hpp"
#include "algorithms/statistics/gpu/on_chip.hpp"
#include "algorithms/statistics/gpu/passes/kernel.hpp"
#include "algorithms/statistics/gpu/passes/quantile_goal.hpp"
#include "algorithms/statistics/gpu/passes/spread_goal.hpp"

namespace sel::statistics {

template <class K, class B, class Statistic>
void launch_short(B &backend, const Strategy &plan, const Slices<K> &slices,
                  const Statistic &statistic) {
  const i64 rows = slices.input.rows.count;
  const auto launch_as = [&]<class Kernel>(std::type_identity<Kernel>, int team, i64 above,
                                           i64 up_to) {
    const int size = team > kSubGroup ? team : kChipGroup, batch = size / team;
    backend.groups(Kernel{slices, statistic, Divisor(rows), int(above), int(up_to), batch},
                   ceil_div(rows * slices.groups, batch), size);
  };
  if constexpr (requires { statistic.query; }) {
    if (slices.weights.data) {
      // This kernel has no registers to take several turns, so longer groups get later launches.
      constexpr int kItems = kPolicy.weighed_items(sizeof(K));
      i64 team = slices.starts ? least(plan.team, kSubGroup) : plan.team;
      for (i64 above = -1; above < least(plan.short_length, slices.input.rows.length);) {
        const i64 up_to = least(team * kItems, plan.short_length);
        launch_as(std::type_identity<OnChip<K, kItems, Statistic, true>>{}, int(team), above,
                  up_to);
        above = up_to, team = team < kSubGroup ? least<i64>(4 * team, kSubGroup) : kChipGroup;
      }
      return;
    }
  }
  constexpr int kItems = kPolicy.slice_items(sizeof(K));
  if (plan.items < kItems) {
    using Few = OnChip<K, least(kFewItems, kItems), Statistic>;
    return launch_as(std::type_identity<Few>{}, plan.team, -1, plan.short_length);
  }
  launch_as(std::type_identity<OnChip<K, kItems, Statistic>>{}, plan.team, -1, plan.short_length);
}

template <class K, class Real, class B>
void launch_stretches(B &backend, const Strategy &plan, const Job<op::Quantiles> &job,
                      const QuantileEpilogue<K, Real> &quantiles) {
  const ragged::QuantileResults<K, Real> results{quantiles, job.request.group_step};
  ragged::launch_on_chip<ragged::Bare<K>>(backend, ragged::RaggedRows<K>(job), results,
                                          *plan.stretches, plan.space(job, job.workspace).tiles);
}

template <class Goal, class B, class R>
void launch_passes(B &backend, const Strategy &plan, const Job<R> &job,
                   const Slices<typename Goal::Key> &slices, const Goal &goal) {
  const PassPlan &passes = plan.passes;
  const i64 n = job.rows.length;
  const Space space = plan.space(job, job.workspace);
  const u32 *longest = plan.stretches ? &space.tiles.counts->longest : nullptr;
  const auto kernel_for = [&](const PanelShape &shape, i64 above, i64 up_to, bool by_multiples) {
    const SliceSlots slots{above,
                           up_to,
                           Divisor(by_multiples ? above : 0),
                           Divisor(passes.batches_of(job, shape)),
                           Divisor(passes.panels_of(job, shape)),
                           longest};
    return PanelPasses<Goal>{slices, goal, slots, shape, space.shared};
  };
  if (n > plan.short_length && (has_groups(job) || passes.shared_slots == 0)) {
    const i64 multiples = plan.short_length > 0 ? ceil_div(n, plan.short_length) : slices.groups;
    const auto kernel =
        kernel_for(passes.lone, plan.short_length, passes.lone_length, multiples < slices.groups);
    backend.groups(sparing_registers(kernel), least(multiples, slices.groups) * kernel.slots.step(),
                   kGroup);
  }
  if (passes.shared_slots == 0) return;

  backend.zero(space.shared.arrivals, space.shared.zeroed_bytes);
  auto kernel = kernel_for(passes.shared, passes.lone_length, n, has_groups(job));
  kernel.parts = passes.parts, kernel.shared_turns = 1;
  for (int pass = 0; pass < passes.shared_passes; ++pass) {
    kernel.is_first = pass == 0, kernel.is_last = pass + 1 == passes.shared_passes;
    backend.groups(sparing_registers(kernel), passes.shared_slots * passes.parts, kGroup);
  }
}

template <class K, class Real, class B>
void launch_long(B &backend, const Strategy &plan, const Job<op::Quantiles> &job,
                 const Slices<K> &slices, const QuantileEpilogue<K, Real> &quantiles) {
  if (slices.weights.data)
    return launch_passes(backend, plan, job, slices, QuantileGoal<K, Real, true>{quantiles});
  launch_passes(backend, plan, job, slices, QuantileGoal<K, Real, false>{quantiles});
}

template <class K, class Real, class B>
void launch_long(B &backend, const Strategy &plan, const Job<op::Spread> &job,
                 const Slices<K> &slices, const SpreadEpilogue<K, Real> &spread) {
  launch_passes(backend, plan, job, slices, SpreadGoal<K, Real>{spread});
}

template <class K, class B, Operation R>
void launch(B &backend, const Strategy &plan, const Job<R> &job) {
  const Slices<K> slices = slices_of<K>(job);
  with_statistic<K>(job, [&](const auto &statistic) {
    if (plan.stretches) {
      if constexpr (std::same_as<R, op::Quantiles>) launch_stretches(backend, plan, job, statistic);
    } else if (plan.short_length >= (has_groups(job) ? 0 : job.rows.length)) {
      launch_short(backend, plan, slices, statistic);
    }
    launch_long(backend, plan, job, slices, statistic);
  });
}

} // namespace sel::statistics
