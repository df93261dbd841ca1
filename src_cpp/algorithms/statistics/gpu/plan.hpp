// statistics: quantiles of slices with a mask, weights or groups, and the robust statistics.
// slices.hpp says what a slice is. Each takes one of three ways, by its length. With groups only
// the device knows the lengths, so all three are launched, and each leaves the others' slices
// alone.
//
//   short    a team reads it once, and sorts it on chip                              on_chip.hpp
//   long     a work-group makes passes over it and its neighbours               passes/panel.hpp
//   shared   several work-groups share each of those passes                   passes/sharing.hpp
//
// If the slices are plain stretches of one array, the kernels of `ragged` sort the short ones.
// slice_portion.hpp loads the elements for all three.
//
// What does not depend on who reads the elements is in the folder above, for the host to share:
//
//   quantiles.hpp, spread.hpp   from a sorted slice to its results
//   spread_search.hpp           the robust statistics of a slice that is not sorted
//   reals.hpp                   the arithmetic of those
#pragma once

#include "algorithms/ragged/gpu/plan.hpp"
#include "algorithms/statistics/gpu/passes/pass_plan.hpp"

namespace sel::statistics {

// The items that sort on chip together. Their keys take at most half of the local memory.
constexpr int kChipGroup = least(kGroup, kLocalBytes / 2 / (4 * kPolicy.slice_items(4)));
constexpr int kFewItems = 8; // keys to an item, in the kernels for the shortest slices

struct Space {
  SharedSpace shared;
  ragged::TileList tiles;
  i64 bytes;
};

// A team is part of a sub-group, or else a whole group. Where the lengths `vary`, every group has
// kChipGroup items.
SEL_FN int chip_team_for(i64 length, int items, bool vary) {
  const int size = 1 << bit_length(u64(greatest<i64>(length - 1, 0)) / u32(items));
  return size > kSubGroup && vary ? kChipGroup : size;
}

struct Strategy {
  static constexpr auto kName = "statistics";

  int items;                                    // keys to an item, on chip
  std::optional<ragged::OnChipSizes> stretches; // if `ragged` sorts the short slices
  i64 short_length;                             // the longest that is sorted, or -1
  int team;                                     // items to a slice of the mean length
  PassPlan passes;

  static Fit fit(const Task<op::Spread> &, const Machine &) { return {true}; }

  // Each batch of targets of a long slice has passes of its own, so for many a sort of ragged rows
  // is quicker.
  static Fit fit(const Task<op::Quantiles> &task, const Machine &machine) {
    const bool may_be_long =
        task.rows.length > ragged::tile_of(ragged::entry_bytes(task.key_bytes(), false));
    return {true,
            !(is_ragged(task) && may_be_long && targets_of(task) > machine.tuning[ragged_targets])};
  }

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine)
      : items(items_for(task)), stretches(stretches_for(task, machine)),
        short_length(stretches
                         ? stretches->tile
                         : least<i64>(machine.tuning[on_chip_slice_length], items * kChipGroup)),
        team(chip_team_for(least(mean_length(task), short_length), items, has_groups(task))),
        passes(task, machine, short_length) {
    if (!stretches && prefers_passes(task, machine.tuning)) short_length = -1;
  }

  template <class R> Space space(const Task<R> &task, void *base) const {
    Arena arena(base);
    return {passes.space(task, arena), stretches ? stretches->list(arena) : ragged::TileList{},
            arena.bytes()};
  }

  template <class R> i64 workspace_bytes(const Task<R> &task) const {
    return space(task, nullptr).bytes;
  }

private:
  // Over a sort on chip. That serves any number of targets at once, unless there are weights.
  template <class R> bool prefers_passes(const Task<R> &task, const Tuning &tuning) const {
    const i64 length = mean_length(task) / (passes.lone.slices < kSubGroup / 4 ? 4 : 1);
    if (task.request.weights) return length > tuning[weighed_panel_length];
    const Threshold &shortest = std::same_as<R, op::Spread> ? spread_panel_length : panel_length;
    return length > tuning[shortest] * passes.batches_of(task, passes.lone);
  }

  template <class R> static int items_for(const Task<R> &task) {
    const int key = task.key_bytes();
    if (task.request.weights) return kPolicy.weighed_items(key);
    const bool are_few = mean_length(task) <= 2 * kFewItems;
    return are_few ? least(kFewItems, kPolicy.slice_items(key)) : kPolicy.slice_items(key);
  }

  static bool is_ragged(const Task<op::Quantiles> &task) {
    return ragged::is_ragged(task) && ragged::OnChipSizes::fits(task, targets_of(task));
  }

  template <class R>
  static std::optional<ragged::OnChipSizes> stretches_for(const Task<R> &task,
                                                          const Machine &machine) {
    if constexpr (std::same_as<R, op::Quantiles>) {
      if (is_ragged(task)) return ragged::OnChipSizes(task, machine, targets_of(task));
    }
    return std::nullopt;
  }
};

} // namespace sel::statistics
