// statistics: quantiles of slices with a mask, weights or groups, and the robust statistics.
// slices.hpp says what a slice is. Each takes one of three ways, by its length. With groups only
// the device knows the lengths, so all three are launched, and each leaves the others' slices
// alone.
//
//   short    a team reads it once, and sorts it on chip                              on_chip.hpp
//   long     a work-group makes passes over it, for one target                   long_slices.hpp
//   shared   several work-groups share each pass, and another launch advances it long_slices.hpp
//
// If the slices are plain stretches of one array, the kernels of `ragged` sort the short ones.
//
// slice_portion.hpp loads the elements for all three, reader.hpp makes a pass, and survivors.hpp
// shortens the later ones.
//
// What does not depend on who reads the elements is in the folder above, for the host to share:
//
//   quantiles.hpp, spread.hpp   from a sorted slice to its results
//   pass.hpp, search.hpp        from passes to the same results
//   reals.hpp                   the arithmetic of both
#pragma once

#include "algorithms/ragged/gpu/plan.hpp"
#include "algorithms/statistics/pass.hpp"
#include "algorithms/statistics/slices.hpp"
#include "algorithms/statistics/thresholds.hpp"
#include "core/counter.hpp"

namespace sel::statistics {

template <class R>
concept Operation = OneOf<R, op::Quantiles, op::Spread>;

// The items that sort on chip together. Their keys take at most half of the local memory.
constexpr int kChipGroup = least(kGroup, kLocalBytes / 2 / (4 * kPolicy.slice_items(4)));
constexpr int kFewItems = 8; // keys to an item, in the kernels for the shortest rows

constexpr int kResidentParts = 3; // groups on a compute unit, while they make a pass

// What the groups that share a slice leave each other.
constexpr i64 kStateBytes = 384, kFindingsBytes = sizeof(Findings<double>);
struct Space {
  Counter *bins;  // [slot][bin], zero between passes
  void *states;   // [slot]
  void *findings; // [slot][part]
  u32 *listed;    // [slot][part], how many survivors there are
  void *keys;     // [slot][part][capacity], theirs
  u32 *indices;   // the same
  u32 capacity;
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

  int items;             // keys to an item, on chip
  int team;              // items to a slice of the mean length
  i64 short_length;      // the longest that is sorted
  i64 long_length;       // the longest that one group takes alone
  i64 shared_slices = 0; // the slots for those that a row can have
  int parts = 1;         // work-groups to each of those slots
  int shared_passes;
  u32 survivors = 0;                            // that each of those groups has room for
  std::optional<ragged::OnChipSizes> stretches; // if `ragged` sorts the short slices

  static Fit fit(const Task<op::Spread> &, const Machine &) { return {true}; }

  // Each target of a long slice has passes of its own, so for many a sort of ragged rows is
  // quicker.
  static Fit fit(const Task<op::Quantiles> &task, const Machine &machine) {
    const bool may_be_long =
        task.rows.length > ragged::tile_of(ragged::entry_bytes(task.key_bytes(), false));
    const bool may_be_sorted =
        ragged::is_ragged(task) && ragged::OnChipSizes::fits(task, targets_of(task));
    return {true,
            !(may_be_sorted && may_be_long && targets_of(task) > machine.tuning[ragged_targets])};
  }

  template <class R> Strategy(const Task<R> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length;
    const int key = task.key_bytes();
    items = task.request.weights ? kPolicy.weighed_items(key)
            : n <= 2 * kFewItems ? least(kFewItems, kPolicy.slice_items(key))
                                 : kPolicy.slice_items(key);
    short_length = least<i64>(tuning[on_chip_slice_length], items * kChipGroup);
    team =
        chip_team_for(least(ceil_div(n, groups_of(task)), short_length), items, has_groups(task));
    if constexpr (std::same_as<R, op::Quantiles>) {
      if (ragged::is_ragged(task) && ragged::OnChipSizes::fits(task, targets_of(task))) {
        stretches.emplace(task, machine, targets_of(task));
        short_length = stretches->tile;
      }
    }

    long_length = greatest(short_length, 2 * tuning[shared_slice_part] - 1);
    // The parts of all rows run at once, so that none waits for a second turn.
    const i64 searches = task.rows.count * targets_of(task);
    const i64 resident = machine.device.compute_units * kResidentParts / searches;
    const i64 all_parts = least(resident, n / tuning[shared_slice_part]);
    if (has_groups(task)) {
      // Each slot has bins, which may take half of the workspace.
      const i64 slot_bytes = kSelectBins * sizeof(Counter) + kStateBytes;
      const i64 affordable = workspace_budget(task, tuning) / 2 / (searches * slot_bytes);
      long_length = greatest(long_length,
                             ceil_div(n, clamped<i64>(affordable, 1, greatest<i64>(resident, 1))));
    }
    if (n > long_length) {
      shared_slices = has_groups(task) ? ceil_div(n, long_length) : 1;
      parts = int(greatest<i64>(all_parts / shared_slices, 1));
    }
    if (all_parts < 2 || space(task, nullptr).bytes > workspace_budget(task, tuning))
      shared_slices = 0, long_length = greatest(n, short_length);
    shared_passes = passes_for(task, tuning);
    if (std::same_as<R, op::Quantiles> && shared_slices > 0 && key > 1 && n >> 32 == 0) {
      const i64 room = workspace_budget(task, tuning) - space(task, nullptr).bytes;
      const i64 fitting = room / shared_slots(task) / (key + i64(sizeof(u32)));
      survivors = u32(least(fitting, n / 100 * tuning[survivors_percent]) / parts);
    }
  }

  template <class R> i64 shared_slots(const Task<R> &task) const {
    return task.rows.count * targets_of(task) * shared_slices;
  }

  template <class R> Space space(const Task<R> &task, void *base) const {
    const i64 slots = shared_slots(task);
    Arena arena(base);
    Space space;
    space.bins = arena.take<Counter>(slots * kSelectBins);
    space.states = arena.take(slots * kStateBytes);
    space.findings = arena.take(slots * parts * kFindingsBytes);
    space.listed = arena.take<u32>(slots * parts);
    space.keys = arena.take(slots * parts * survivors * task.key_bytes());
    space.indices = arena.take<u32>(slots * parts * survivors);
    space.capacity = survivors;
    space.tiles = stretches ? stretches->list(arena) : ragged::TileList{};
    space.bytes = arena.bytes();
    return space;
  }

  template <class R> i64 workspace_bytes(const Task<R> &task) const {
    return space(task, nullptr).bytes;
  }

private:
  // The most that search.hpp takes, but for rare ties between weights. Finish makes any others.
  static int passes_for(const Task<op::Quantiles> &task, const Tuning &) {
    const op::Quantiles &request = task.request;
    const bool locates =
        request.has_indices() || (!request.query.interpolates() && is_float(task.type));
    const int keys = narrowing_passes(8 * task.key_bytes());
    const bool has_two_sides = request.weights && size_of(request.weights.type) == 8 &&
                               request.query.method == Method::AveragedInvertedCdf;
    return (request.weights ? 2 : 0) + (has_two_sides ? 2 * keys : keys) +
           (locates ? !request.has_indices() + narrowing_passes(bit_length(task.rows.length)) : 0);
  }

  static int passes_for(const Task<op::Spread> &task, const Tuning &tuning) {
    const op::Spread &request = task.request;
    const int keys = narrowing_passes(8 * task.key_bytes());
    const int distances = narrowing_passes(request.needs_float64() ? 63 : 31);
    if (!request.clipping) return keys + distances;
    const int rounds = int(least<i64>(request.clipping->rounds, tuning[shared_clip_rounds]));
    return rounds * (keys + 1 + (request.clipping->by_mad ? distances : 0)) + keys + 1;
  }
};

} // namespace sel::statistics
