// The strategy is described in plan.hpp.
#include "algorithms/statistics/cpu/lanes-inl.hpp"
#include "algorithms/statistics/cpu/passes-inl.hpp"
#include "algorithms/statistics/cpu/sorted-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K, class R, class Statistic>
void write_in_lanes(const host_statistics::Strategy &plan, const Job<R> &job,
                    const Slices<K> &slices, const Statistic &statistic) {
  const auto merges = list_merges(int(ceil_div(plan.lanes_length, kBlock)),
                                  plan.tile_space(job, 0, job.workspace).merges);
  const i64 tiles = lane_tiles(job.rows);
  share(plan.threads, slices.groups * tiles, [&](int worker, i64 task) {
    if (slices.segment(task / tiles).length > plan.lanes_length) return;
    const host_statistics::TileSpace space = plan.tile_space(job, worker, job.workspace);
    SliceTile<K> tile(slices, task / tiles, task % tiles, space, merges);
    write_tile(statistic, tile);
  });
}

template <class K, class R, class Statistic>
void write_slices(const host_statistics::Strategy &plan, const Job<R> &job, const Slices<K> &slices,
                  const Statistic &statistic) {
  const bool has_lanes = plan.lanes_length > 0;
  if (has_lanes) write_in_lanes(plan, job, slices, statistic);

  i64 longest = 0;
  for (i64 group = 0; group < slices.groups; ++group)
    longest = greatest(longest, slices.segment(group).length);
  if (has_lanes && longest <= plan.lanes_length) return;

  const auto in_passes = [&](const Slice &slice, int threads) {
    for (int target = 0; target < targets_of(job); ++target)
      write_in_passes(statistic, statistics::Question<K>{slices, slice, target}, job.type, threads);
  };
  const i64 rows = job.rows.count;
  share(plan.threads, slices.groups * rows, [&](int worker, i64 task) {
    const i64 length = slices.segment(task / rows).length;
    if ((has_lanes && length <= plan.lanes_length) || length > plan.alone_length) return;
    const Slice slice = slices.slice(task % rows, task / rows);
    if (length > plan.sort_length) return in_passes(slice, 1);
    write_sorted(statistic, slices, slice,
                 plan.slice_space(job, worker, task % rows, slice.first, job.workspace));
  });

  for (i64 group = 0; longest > plan.alone_length && group < slices.groups; ++group) {
    const i64 length = slices.segment(group).length;
    if (length <= greatest(plan.alone_length, plan.lanes_length)) continue;
    for (i64 row = 0; row < rows; ++row) in_passes(slices.slice(row, group), plan.threads);
  }
}

template <class K, statistics::Operation R>
void run_strategy(const host_statistics::Strategy &plan, const Job<R> &job) {
  const Slices<K> slices = slices_of<K>(job);
  statistics::with_statistic<K>(
      job, [&](const auto &statistic) { write_slices(plan, job, slices, statistic); });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
