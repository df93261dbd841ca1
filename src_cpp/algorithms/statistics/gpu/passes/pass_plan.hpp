// How the slices that are read in passes are divided into panels, and among work-groups.
#pragma once

#include "algorithms/select/thresholds.hpp"
#include "algorithms/statistics/gpu/passes/sizes.hpp"
#include "algorithms/statistics/slices.hpp"
#include "algorithms/statistics/thresholds.hpp"

namespace sel::statistics {

struct PassPlan {
  PanelShape lone, shared; // for a group that has a panel to itself, and for those that share one
  i64 lone_length;         // the longest slice that one group takes alone
  i64 shared_slots = 0;
  int parts = 1; // work-groups to each of those slots
  int shared_passes = 0;
  u32 survivor_room = 0;

  // For slices of more than `above` elements.
  template <class R> PassPlan(const Task<R> &task, const Machine &machine, i64 above) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, budget = workspace_budget(task, tuning);
    const auto [slices, shares] = cheapest_choice(task, machine);
    lone = shape_for(task, tuning, slices, false);
    shared = shape_for(task, tuning, slices, true);

    // The parts of all panels run at once, so that none waits for a second turn.
    const i64 slots = slots_of(task, shared);
    const i64 resident = greatest<i64>(machine.device.compute_units * kResidentPanels / slots, 1);
    const i64 all_parts = least(resident, n * slices / tuning[shared_slice_part]);
    lone_length = greatest(above, 2 * tuning[shared_slice_part] - 1);
    if (has_groups(task)) { // their slots may take half of the workspace
      shared_slots = slots;
      const i64 affordable = least(budget / 2 / bytes(task), resident);
      lone_length = greatest(lone_length, ceil_div(n, greatest<i64>(affordable, 1)));
    }
    const i64 multiples = has_groups(task) ? ceil_div(n, lone_length) : 1;
    shared_slots = slots * multiples;
    parts = int(greatest<i64>(all_parts / multiples, 1));
    // Any group of elements may be far longer than their mean.
    if (n <= lone_length || !(shares || has_groups(task)) || bytes(task) > budget) {
      shared_slots = 0, lone_length = greatest(n, above);
      return;
    }
    shared_passes = int(least<i64>(passes_for(task), tuning[shared_slice_passes]));
    const i64 lists = shared_slots * parts * shared.slices;
    const i64 fitting = (budget - bytes(task)) / i64(sizeof(u32)) / lists;
    const i64 wanted = n / multiples / parts * tuning[survivors_percent] / 100;
    survivor_room = shared.is_huge ? 0 : u32(least(fitting, wanted));
  }

  template <class R> static i64 panels_of(const Task<R> &task, const PanelShape &shape) {
    return ceil_div(task.rows.count, shape.slices);
  }
  template <class R> static i64 batches_of(const Task<R> &task, const PanelShape &shape) {
    return ceil_div(targets_of(task), shape.targets);
  }

  template <class R> SharedSpace space(const Task<R> &task, Arena &arena) const {
    const PanelCapacity capacity = capacity_of(task);
    const bool weighs = bool(task.request.weights), is_spread = std::same_as<R, op::Spread>;
    const i64 slots = shared_slots, slices = slots * shared.slices, start = arena.bytes();
    const int mass_bins = weighs ? capacity.bins : shared.is_huge ? capacity.bins / 4 : 0;
    SharedSpace space;
    space.arrivals = arena.take<u32>(slots);
    space.counts = arena.take<u32>(slots * capacity.bins);
    space.masses = arena.take<Counter>(slots * mass_bins);
    space.filled = arena.take<u32>(slices * shared.searches);
    space.keys = arena.take(slots * shared.slots() * measure_bytes(task));
    space.key_masses = arena.take<u64>(weighs ? slots * shared.slots() : 0);
    space.headers = arena.take(slots * kHeaderBytes);
    space.slices = arena.take(slices * kSliceStateBytes);
    space.searches = arena.take(slices * shared.searches * kSearchBytes);
    space.sketches = arena.take<u16>(is_spread ? slots * capacity.bins : 0);
    space.findings = arena.take(slices * parts * kFindingsBytes);
    space.zeroed_bytes = arena.bytes() - start;
    space.survivor_counts = arena.take<u32>(slices * parts);
    space.survivors = arena.take<u32>(slices * parts * survivor_room);
    space.survivor_room = survivor_room;
    return space;
  }

private:
  struct Choice {
    int slices; // to a panel
    bool shares;
  };

  template <class R> i64 bytes(const Task<R> &task) const {
    Arena arena(nullptr);
    return space(task, arena), arena.bytes();
  }

  template <class R> static i64 slots_of(const Task<R> &task, const PanelShape &shape) {
    return panels_of(task, shape) * batches_of(task, shape);
  }

  static int searches_for_a_target(const Task<op::Quantiles> &task) {
    return task.request.query.interpolates() ? 2 : 1;
  }
  static int searches_for_a_target(const Task<op::Spread> &) { return 2; }

  template <class R> static PanelCapacity capacity_of(const Task<R> &task) {
    return PanelCapacity::of(measure_bytes(task), bool(task.request.weights));
  }

  // The targets of each slice whose bins a lone group can expect to list. It may be none.
  template <class R> static i64 listable(const Task<R> &task, const Tuning &tuning, int slices) {
    const PanelCapacity capacity = capacity_of(task);
    const i64 length = mean_length(task), bins = std::same_as<R, op::Spread> ? 2 : 1;
    const i64 in_bin = ceil_div(bins * tuning[bucket_crowding] * length * slices, capacity.bins);
    if (length * slices <= capacity.slots) return targets_of(task);
    return in_bin > tuning[bucket_list] ? 0 : capacity.slots / slices / in_bin;
  }

  template <class R>
  static PanelShape shape_for(const Task<R> &task, const Tuning &tuning, int slices, bool shares) {
    const int each = searches_for_a_target(task);
    const i64 wanted = shares ? tuning[shared_slice_targets] : listable(task, tuning, slices);
    const i64 most = clamped<i64>(wanted, 1, kPolicy.pass_searches / slices / each);
    const int targets = int(ceil_div(targets_of(task), ceil_div(targets_of(task), most)));
    // Each shared list is cleared and copied whole.
    const int slots = capacity_of(task).slots / (shares ? greatest(slices, 4) : slices);
    const bool is_huge = task.rows.length >= tuning[huge_slice_length];
    const int longest_list = is_huge ? 0 : int(least<i64>(tuning[bucket_list], slots));
    return {slices, targets, targets * each, slots, longest_list, is_huge};
  }

  // The time that a pass over a panel takes, as a multiple of that over whole lines of memory. The
  // cache saves about half of what a narrow panel of columns loads in vain.
  template <class R> static double waste(const Task<R> &task, int slices) {
    constexpr int kLeastLoad = 64; // bytes
    int used = 0, loaded = 0;
    const auto add = [&](const Rows &rows, int bytes) {
      used += slices * bytes;
      loaded += rows.are_columns() ? greatest(slices * bytes, kLeastLoad) : slices * bytes;
    };
    add(task.rows, task.key_bytes());
    if (task.request.where) add(task.request.where.rows, 1);
    return (1 + double(loaded) / used) / 2;
  }

  // Gathering the survivors takes about as long as a pass, and fewer bins leave more of them. If
  // they do not fit, each target takes a pass of its own.
  template <class R>
  static double shared_reads(const Task<R> &task, const Tuning &tuning, int slices) {
    const int targets = shape_for(task, tuning, slices, true).targets;
    const double percent =
        100. * tuning[bucket_crowding] * targets * slices / capacity_of(task).bins;
    return 3 + percent / 4 + (percent > tuning[survivors_percent] ? targets : 0);
  }

  // More slices to a panel waste less of each load of columns, and less time between passes. Fewer
  // get more bins each, and keep more of the device busy.
  template <class R> static Choice cheapest_choice(const Task<R> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 length = mean_length(task), units = machine.device.compute_units;
    const bool are_columns = task.rows.are_columns();
    int slices = int(least<u64>(are_columns ? kSubGroup : kSubGroup / 8, // as in `buckets`
                                std::bit_ceil(u64(task.rows.count))));
    while (!are_columns && slices > 1 && length * slices > tuning[contiguous_panel_elements])
      slices /= 2;

    Choice best{};
    double least_cost = 0;
    const auto consider = [&](Choice choice, double reads) {
      const PanelShape shape = shape_for(task, tuning, choice.slices, choice.shares);
      const double cost = waste(task, choice.slices) * reads * batches_of(task, shape);
      if (best.slices == 0 || cost < least_cost) best = choice, least_cost = cost;
    };
    for (; slices > 0; slices /= 2) {
      // A bin that is too full to be listed takes another count, and its slice's neighbours wait.
      const double reads = listable(task, tuning, slices) > 0 ? 2 : 4;
      const i64 groups = slots_of(task, shape_for(task, tuning, slices, false)) * groups_of(task);
      consider({slices, false}, reads * greatest(2 * double(units) / double(groups), 1.));
      if (length >= 2 * tuning[shared_slice_part])
        consider({slices, true}, shared_reads(task, tuning, slices));
    }
    return best;
  }

  // The counts that take a search to one measure, or to a bin that can be listed.
  template <class R> i64 counts_for(const Task<R> &task, int bits) const {
    // The last bit is lost to a range's rounding.
    const int digit =
        bit_length(capacity_of(task).bins / shared.slices) - 2 - shared.unused_bin_bits();
    return least(ceil_div(bits, digit), ceil_div(bit_length(task.rows.length), digit) + 1);
  }

  // Enough for all but rare data. The launches that are not needed end at once.
  i64 passes_for(const Task<op::Quantiles> &task) const {
    const op::Quantiles &request = task.request;
    const bool locates =
        request.has_indices() || (!request.query.interpolates() && is_float(task.type));
    const int searches = shared.targets + request.query.interpolates();
    return (request.weights ? 3 : 1) + (shared.targets > 1) +
           searches * counts_for(task, 8 * task.key_bytes()) +
           (locates ? shared.targets * counts_for(task, bit_length(task.rows.length)) : 0);
  }

  i64 passes_for(const Task<op::Spread> &task) const {
    const auto &clipping = task.request.clipping;
    const i64 questions = clipping ? i64(clipping->rounds) * (1 + clipping->by_mad) + 1 : 2;
    return 1 + (questions + 1) * counts_for(task, 8 * measure_bytes(task));
  }
};

} // namespace sel::statistics
