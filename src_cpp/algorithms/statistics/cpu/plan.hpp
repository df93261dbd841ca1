// host_statistics: what `statistics` does on a GPU, and with its epilogues. A slice takes the first
// of these ways that suits its length.
//
//   tile-inl.hpp, lanes-inl.hpp   64 neighbouring slices are sorted side by side, as in host_lanes
//   sorted-inl.hpp                a thread sorts a copy of one
//   passes-inl.hpp                it is read in passes, by one thread or by all
//
// block-inl.hpp reads a slice for the last two, and run-inl.hpp hands the slices out.
#pragma once

#include "algorithms/sort/thresholds.hpp"
#include "algorithms/statistics/gpu/plan.hpp"
#include "primitives/cpu/block_merge.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_statistics {

constexpr int kWideBytes = 8; // of a mass, or at most of a Real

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

// The memory for sorting one slice. The tiles are done by then, so it takes the place of theirs.
struct SliceSpace {
  void *keys;  // with weights, entries of a key and an index
  void *wide;  // masses or Reals
  void *spare; // as much again
  i64 bytes;
};

struct Strategy : OnHost {
  static constexpr auto kName = "host_statistics";

  i64 lanes_length = 0; // the longest slice for each way
  i64 sort_length;
  i64 alone_length; // for passes by one thread

  template <statistics::Operation R> static Fit fit(const Task<R> &, const Machine &) {
    return {true};
  }

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, budget = workspace_budget(task, tuning) / threads;
    if (task.rows.count >= tuning[host_lanes_rows]) {
      const i64 fastest =
          task.rows.are_columns() ? kHostLanesLength : tuning[host_lanes_index_length];
      const i64 affordable = budget / (kHostLanes * (2 * task.key_bytes() + 3 * kWideBytes));
      lanes_length = least(least(n, tuning[on_chip_slice_length]), least(fastest, affordable));
      if (task.request.weights && targets_of(task) > kHostTargets)
        lanes_length = least(lanes_length, tuning[host_weighted_lanes_length]);
    }

    // Passes are made for each target, and each reads a strided slice as slowly as the first.
    const i64 affordable =
        budget / (entry_bytes(task) + (computes_wide(task) ? 2 * kWideBytes : 0));
    sort_length = targets_of(task) > kHostTargets ? n
                  : has_few_cheap_passes(task)
                      ? least(tuning[host_weighted_sort_length], affordable)
                      : affordable;
    sort_length = least(least(sort_length, tuning[host_slice_sort_length]), n);
    if (lanes_length == n) sort_length = 0;

    const i64 fair_share = task.rows.count * n / (kPiecesPerThread * threads);
    alone_length =
        threads == 1 ? n : greatest(greatest(fair_share, tuning[host_split_length]), sort_length);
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

  // For the slice that starts at element `first` of a row. Each thread has room for the longest
  // slice, unless it takes less to give every element of every row a place of its own.
  template <class R>
  SliceSpace slice_space(const Task<R> &task, int worker, i64 row, i64 first, void *base) const {
    const i64 room = round_up(sort_length, kCacheLine),
              elements = task.rows.count * task.rows.length;
    const i64 count = least(elements, threads * room);
    const i64 start = count == elements ? row * task.rows.length + first : worker * room;
    Arena arena(base);
    const auto take = [&](int bytes) { return advanced(arena.take(count * bytes), start * bytes); };
    const int wide = computes_wide(task) ? kWideBytes : 0;
    return {take(entry_bytes(task)), take(wide), take(wide), arena.bytes()};
  }

  template <class R> i64 workspace_bytes(const Task<R> &task) const {
    return greatest(threads * tile_space(task, 0, nullptr).bytes,
                    slice_space(task, 0, 0, 0, nullptr).bytes);
  }

private:
  static void *advanced(void *address, i64 bytes) {
    return reinterpret_cast<void *>(std::uintptr_t(address) + bytes);
  }

  template <class R> static bool computes_wide(const Task<R> &task) {
    return task.request.weights || std::same_as<R, op::Spread>;
  }

  template <class R> static int entry_bytes(const Task<R> &task) {
    return !task.request.weights ? task.key_bytes() : task.key_bytes() == 8 ? 16 : 8;
  }

  static bool has_few_cheap_passes(const Task<op::Spread> &) { return false; }
  static bool has_few_cheap_passes(const Task<op::Quantiles> &task) {
    return task.request.weights && targets_of(task) == 1 && task.rows.stride.is_unit();
  }
};

} // namespace sel::host_statistics
