#pragma once

#include "algorithms/ragged/gpu/quantiles.hpp"
#include "algorithms/statistics/gpu/long_slices.hpp"
#include "algorithms/statistics/gpu/on_chip.hpp"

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

template <class K, class Real, template <class, class> class Statistic, class B, class R>
void launch_long(B &backend, const Strategy &plan, const Job<R> &job, const Slices<K> &slices,
                 const Statistic<K, Real> &statistic) {
  const i64 n = job.rows.length;
  const Divisor targets(targets_of(job)), rows(job.rows.count);
  const Space space = plan.space(job, job.workspace);
  const u32 *longest = plan.stretches ? &space.tiles.counts->longest : nullptr;
  if (n > plan.short_length && (has_groups(job) || plan.shared_slices == 0)) {
    // Without groups, the only multiple is 0.
    const i64 multiples = has_groups(job) ? ceil_div(n, plan.short_length) : 1;
    const SliceSlots<K> slots{slices, Divisor(plan.short_length), plan.long_length, targets, rows,
                              longest};
    backend.groups(Finish<K, Real, Statistic>{{slots, statistic, job.type, {}, 1, true}},
                   multiples * rows.value() * targets.value(), kGroup);
  }
  if (plan.shared_slices == 0) return;

  const i64 count = plan.shared_slots(job);
  const SliceSlots<K> slots{slices, Divisor(plan.long_length), n, targets, rows, longest};
  backend.zero(space.bins, count * kSelectBins * sizeof(Counter));
  SlicePasses<K, Real, Statistic> common{slots, statistic, job.type, space, plan.parts, true};
  for (int pass = 0; pass < plan.shared_passes; ++pass) {
    backend.groups(ReadPart<K, Real, Statistic>{common}, count * plan.parts, kGroup);
    backend.groups(Advance<K, Real, Statistic>{common}, count, kGroup);
    common.is_first = false;
  }
  backend.groups(Finish<K, Real, Statistic>{common}, count, kGroup);
}

template <class K, class B, Operation R>
void launch(B &backend, const Strategy &plan, const Job<R> &job) {
  const Slices<K> slices = slices_of<K>(job);
  with_statistic<K>(job, [&](const auto &statistic) {
    if (plan.stretches) {
      if constexpr (std::same_as<R, op::Quantiles>) launch_stretches(backend, plan, job, statistic);
    } else if (has_groups(job) || job.rows.length <= plan.short_length) {
      launch_short(backend, plan, slices, statistic);
    }
    launch_long(backend, plan, job, slices, statistic);
  });
}

} // namespace sel::statistics
