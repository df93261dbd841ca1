// The strategy is described in plan.hpp.
#include "algorithms/statistics/cpu/bracketed-inl.hpp"
#include "algorithms/statistics/cpu/lane_spread-inl.hpp"
#include "algorithms/statistics/cpu/lanes-inl.hpp"
#include "algorithms/statistics/cpu/panel-inl.hpp"
#include "algorithms/statistics/cpu/passes-inl.hpp"
#include "algorithms/statistics/cpu/sorted-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K, class R, class Statistic> class SliceWriter {
public:
  SliceWriter(const host_statistics::Strategy &plan, const Job<R> &job, const Slices<K> &slices,
              const Statistic &statistic)
      : plan_(plan), job_(job), slices_(slices), statistic_(statistic) {}

  void write_all() const {
    if (plan_.lanes_length > 0) write_in_lanes();
    i64 longest = 0;
    for (i64 group = 0; group < slices_.groups; ++group)
      longest = greatest(longest, slices_.segment(group).length);
    if (is_for_lanes(longest)) return;
    if (plan_.panel > 0) return write_panels();
    write_in_place();
    if (longest > plan_.alone_length) write_shared();
  }

private:
  bool is_for_lanes(i64 length) const {
    return plan_.lanes_length > 0 && length <= plan_.lanes_length;
  }

  void write_in_lanes() const {
    const auto merges = list_merges(int(ceil_div(plan_.lanes_length, kBlock)),
                                    plan_.tile_space(job_, 0, job_.workspace).merges);
    const i64 tiles = lane_tiles(job_.rows);
    share(plan_.threads, slices_.groups * tiles, [&](int worker, i64 task) {
      if (!is_for_lanes(slices_.segment(task / tiles).length)) return;
      const host_statistics::TileSpace space = plan_.tile_space(job_, worker, job_.workspace);
      SliceTile<K> tile(slices_, task / tiles, task % tiles, space, merges);
      write_tile(statistic_, tile);
    });
  }

  void write_panels() const {
    const i64 rows = job_.rows.count;
    share(plan_.threads, ceil_div(rows, plan_.panel), [&](int worker, i64 task) {
      const i64 first = task * plan_.panel;
      const int count = int(least<i64>(plan_.panel, rows - first));
      const GatheredPanel<K> panel(slices_, first, count,
                                   plan_.panel_space(job_, worker, job_.workspace));
      for (int row = 0; row < count; ++row) {
        for (i64 group = 0; group < slices_.groups; ++group) {
          if (!is_for_lanes(slices_.segment(group).length))
            write_alone(panel.slices, panel.slice(row, group), worker, first + row);
        }
      }
    });
  }

  void write_in_place() const {
    const i64 rows = job_.rows.count;
    share(plan_.threads, slices_.groups * rows, [&](int worker, i64 task) {
      const i64 length = slices_.segment(task / rows).length;
      if (!is_for_lanes(length) && length <= plan_.alone_length)
        write_alone(slices_, slices_.slice(task % rows, task / rows), worker, task % rows);
    });
  }

  void write_shared() const {
    for (i64 group = 0; group < slices_.groups; ++group) {
      const i64 length = slices_.segment(group).length;
      if (length <= plan_.alone_length || is_for_lanes(length)) continue;
      for (i64 row = 0; row < job_.rows.count; ++row) {
        write_long(slices_, slices_.slice(row, group), job_.workspace, plan_.shared_bracket_bytes,
                   plan_.threads);
      }
    }
  }

  HWY_NOINLINE void write_alone(const Slices<K> &slices, const Slice &slice, int worker,
                                i64 row) const {
    if (slice.length <= plan_.sort_length) {
      return write_sorted(statistic_, slices, slice,
                          plan_.slice_space(job_, worker, row, slice.first, job_.workspace));
    }
    write_long(slices, slice, plan_.panel_space(job_, worker, job_.workspace).brackets,
               plan_.bracket_bytes, 1);
  }

  HWY_NOINLINE void write_long(const Slices<K> &slices, const Slice &slice, void *scratch,
                               i64 bytes, int threads) const {
    if constexpr (std::same_as<R, op::Quantiles>) {
      if (slices.weights.data) return write_in_passes(statistic_, slices, slice, threads);
    }
    write_bracketed(statistic_, slices, slice,
                    {plan_.sampling_for(job_, slice.length, bytes), scratch, threads});
  }

  const host_statistics::Strategy &plan_;
  const Job<R> &job_;
  const Slices<K> &slices_;
  const Statistic &statistic_;
};

template <class K, statistics::Operation R>
void run_strategy(const host_statistics::Strategy &plan, const Job<R> &job) {
  const Slices<K> slices = slices_of<K>(job);
  statistics::with_statistic<K>(
      job, [&](const auto &statistic) { SliceWriter(plan, job, slices, statistic).write_all(); });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
