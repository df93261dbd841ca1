// host_statistics: what `statistics` does on a GPU, and with its epilogues. A slice takes the first
// of these ways that suits its length.
//
//   tile-inl.hpp        64 neighbouring slices are sorted side by side, as in host_lanes, and
//                       lanes-inl.hpp or lane_spread-inl.hpp finds their results
//   sorted-inl.hpp      a thread sorts a copy of one, or selects from that
//   bracketed-inl.hpp   a sample encloses the answer, and one thread or all read the slice once
//   passes-inl.hpp      with weights, they read it in passes instead
//
// block-inl.hpp reads a slice for the last three, and panel-inl.hpp first copies columns for them.
// run-inl.hpp hands the slices out.
#pragma once

#include "algorithms/select/sample_size.hpp"
#include "algorithms/sort/thresholds.hpp"
#include "algorithms/statistics/slices.hpp"
#include "algorithms/statistics/thresholds.hpp"
#include "primitives/cpu/block_merge.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_statistics {

constexpr int kWideBytes = 8;           // of a mass, or at most of a Real
constexpr int kLeastBracketLength = 16; // so that a slice has a sample

// A thread's memory for a tile.
struct TileSpace {
  BlockMerge *merges;
  void *keys;   // as they were read
  void *sorted; // the same in order
  u8 *kept;     // flags
  void *wide;   // masses or Reals
  void *spare;  // as much again
  i64 bytes;
};

// The memory for sorting one slice.
struct SliceSpace {
  void *keys;  // with weights, entries of a key and an index
  void *wide;  // masses or Reals
  void *spare; // as much again, with weights
  i64 bytes;
};

// A thread's memory for copies of columns, and for the brackets of a slice.
struct PanelSpace {
  void *elements, *flags, *weights;
  void *brackets;
  i64 bytes;
};

// The extra cache line spreads the rows of a panel over L1's sets.
constexpr i64 panel_pitch(i64 length) { return (ceil_div(length, kCacheLine) | 1) * kCacheLine; }

struct Strategy : OnHost {
  static constexpr auto kName = "host_statistics";

  i64 lanes_length = 0; // the longest slice for each way
  i64 sort_length;
  i64 alone_length; // for one thread
  int panel = 0;    // columns that a thread copies at a time
  i64 bracket_bytes = 0, shared_bracket_bytes = 0;
  Tuning tuning;

  template <statistics::Operation R> static Fit fit(const Task<R> &, const Machine &) {
    return {true};
  }

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine), tuning(machine.tuning) {
    const i64 n = task.rows.length, budget = thread_budget(task, tuning);
    if (task.rows.count >= tuning[host_lanes_rows]) {
      const i64 affordable = budget / (kHostLanes * (2 * task.key_bytes() + 3 * kWideBytes));
      const i64 longest = least<i64>(tuning[on_chip_slice_length], kHostLanesLength);
      lanes_length = least(least(n, longest), least(fastest_lanes(task), affordable));
    }
    if (lanes_length < n && !has_groups(task)) lanes_length = 0;
    const i64 affordable = budget / 2 / (entry_bytes(task) + wide_arrays(task) * kWideBytes);
    sort_length = least(least(fastest_sort(task, affordable), tuning[host_slice_sort_length]), n);
    if (!task.request.weights)
      sort_length = greatest(sort_length, least<i64>(kLeastBracketLength, n));
    if (lanes_length == n || (sort_length < n && !has_groups(task))) sort_length = 0;

    const i64 fair_share = task.rows.count * n / (kPiecesPerThread * threads);
    alone_length =
        threads == 1 ? n : greatest(greatest(fair_share, tuning[host_split_length]), sort_length);
    if (!task.request.weights && n > greatest(lanes_length, sort_length)) {
      const bool any_alone = has_groups(task) || n <= alone_length;
      bracket_bytes = any_alone ? bracket_bytes_for(task, least(n, alone_length)) : 0;
      shared_bracket_bytes = n > alone_length ? bracket_bytes_for(task, n) : 0;
    }
    if (task.rows.are_columns() && mean_length(task) > lanes_length) plan_panel(task);
  }

  // For a slice of this length, whose sample and candidates must fit in so many bytes.
  template <class R> Sampling sampling_for(const Task<R> &task, i64 length, i64 bytes) const {
    Sampling sampling = plan_sampling(length, tuning[sample_limit], std::nullopt, tuning);
    sampling.capacity = least(sampling.capacity, bytes / measure_bytes(task) / batch_of(task));
    return sampling;
  }

  template <class R> TileSpace tile_space(const Task<R> &task, int worker, void *base) const {
    const i64 lines = round_up(lanes_length, kBlock);
    const int key = task.key_bytes();
    const i64 key_tile = lines * lane_pitch(key) * key,
              wide_tile = lines * lane_pitch(sizeof(float)) * kWideBytes;
    const auto lay_out = [&](void *own) {
      Arena arena(own);
      TileSpace space;
      space.merges = arena.take<BlockMerge>(lines / kBlock * kMergesPerBlock);
      space.keys = arena.take(key_tile);
      space.sorted = arena.take(key_tile);
      space.kept = arena.take<u8>(lines * kHostLanes);
      space.wide = arena.take(wide_tile);
      space.spare = arena.take(wide_tile);
      space.bytes = arena.bytes();
      return space;
    };
    return lay_out(advanced(base, worker * lay_out(nullptr).bytes));
  }

  // The tiles are done by then, so this and the next take the place of theirs.
  template <class R> PanelSpace panel_space(const Task<R> &task, int worker, void *base) const {
    const i64 elements = panel * panel_pitch(task.rows.length);
    const auto lay_out = [&](void *own) {
      Arena arena(own);
      return PanelSpace{arena.take(elements * task.key_bytes()),
                        arena.take(elements * copied_bytes(task.request.where)),
                        arena.take(elements * copied_bytes(task.request.weights)),
                        arena.take(bracket_bytes), arena.bytes()};
    };
    return lay_out(advanced(base, worker * lay_out(nullptr).bytes));
  }

  // For the slice that starts at element `first` of a row. Each thread has room for the longest
  // slice, unless it takes less to give every element of every row a place of its own.
  template <class R>
  SliceSpace slice_space(const Task<R> &task, int worker, i64 row, i64 first, void *base) const {
    const i64 room = round_up(sort_length, kCacheLine),
              elements = task.rows.count * task.rows.length;
    const i64 count = least(elements, threads * room);
    const i64 start = count == elements ? row * task.rows.length + first : worker * room;
    Arena arena(base);
    arena.take(threads * panel_space(task, 0, nullptr).bytes);
    const auto take = [&](int bytes) { return advanced(arena.take(count * bytes), start * bytes); };
    const int wide = wide_arrays(task);
    return {take(entry_bytes(task)), take(wide > 0 ? kWideBytes : 0),
            take(wide > 1 ? kWideBytes : 0), arena.bytes()};
  }

  // The slices that all threads share come last, and have the whole workspace.
  template <class R> i64 workspace_bytes(const Task<R> &task) const {
    return greatest(greatest(threads * tile_space(task, 0, nullptr).bytes, shared_bracket_bytes),
                    slice_space(task, 0, 0, 0, nullptr).bytes);
  }

private:
  static void *advanced(void *address, i64 bytes) {
    return reinterpret_cast<void *>(std::uintptr_t(address) + bytes);
  }

  template <class R> static int batch_of(const Task<R> &task) {
    return least(targets_of(task), kHostTargets);
  }

  template <class R> static int wide_arrays(const Task<R> &task) {
    return task.request.weights ? 2 : std::same_as<R, op::Spread>;
  }

  template <class R> static int entry_bytes(const Task<R> &task) {
    return !task.request.weights ? task.key_bytes() : task.key_bytes() == 8 ? 16 : 8;
  }

  template <class Array> static int copied_bytes(const Array &array) {
    return array && !array.rows.stride.is_unit() ? size_of(array.type) : 0;
  }

  template <class R> i64 fastest_lanes(const Task<R> &task) const {
    if (task.request.weights && targets_of(task) > kHostTargets)
      return tuning[host_weighted_lanes_length];
    const i64 targets = targets_of(task);
    if (task.rows.are_columns()) return tuning[host_slice_lanes_length] * targets;
    if (task.request.weights || std::same_as<R, op::Spread>) return tuning[host_lanes_index_length];
    return tuning[host_row_lanes_bytes] * (targets + 1) / task.key_bytes();
  }

  // A sort serves any number of targets, where the other ways take a pass for one or a few.
  template <class R> i64 fastest_sort(const Task<R> &task, i64 affordable) const {
    const i64 n = task.rows.length, targets = targets_of(task);
    if (targets > tuning[host_bracket_targets]) return n;
    if (task.request.weights)
      return least(tuning[host_weighted_sort_length] * targets * targets, affordable);
    bool clips = false;
    if constexpr (std::same_as<R, op::Spread>) clips = bool(task.request.clipping);
    return least(tuning[host_bracket_length] * (clips ? 4 : ceil_div(targets, 2)), affordable);
  }

  template <class R> i64 bracket_bytes_for(const Task<R> &task, i64 length) const {
    const Sampling sampling = plan_sampling(length, tuning[sample_limit], std::nullopt, tuning);
    return greatest(sampling.size, batch_of(task) * sampling.capacity) * measure_bytes(task);
  }

  // A thread that copies its columns has them to itself.
  template <class R> void plan_panel(const Task<R> &task) {
    const int bytes =
        task.key_bytes() + copied_bytes(task.request.where) + copied_bytes(task.request.weights);
    const i64 n = task.rows.length;
    const i64 own = n > sort_length && !task.request.weights ? bracket_bytes_for(task, n) : 0;
    const i64 sorting = least(sort_length * (entry_bytes(task) + wide_arrays(task) * kWideBytes),
                              thread_budget(task, tuning) / 2);
    panel = int(fit_panel(task, tuning, panel_pitch(n) * bytes, own + sorting));
    if (panel > 0) alone_length = n, bracket_bytes = own, shared_bracket_bytes = 0;
  }
};

} // namespace sel::host_statistics
