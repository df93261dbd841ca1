// host_lanes: many short rows side by side, one in each SIMD lane, through a sorting network.
// A thread takes a tile of 64 rows at a time. A leading axis has a tile's layout already.
//
//   tile-inl.hpp       reads the rows into a tile of keys
//   encodings-inl.hpp  the three forms in which a tile goes through the network
//   positions-inl.hpp  where a selection's targets lie in each lane
//   epilogue-inl.hpp   writes a selection's results from a sorted tile
//   run-inl.hpp        puts these together for each operation
#pragma once

#include "algorithms/select/requests.hpp"
#include "algorithms/sort/requests.hpp"
#include "algorithms/sort/thresholds.hpp"
#include "algorithms/top_k/requests.hpp"
#include "primitives/cpu/block_merge.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_lanes {

constexpr int kHostRankedLength = 64; // the longest lanes of 64-bit keys that get indices

// A Position, in the forms that a tile's epilogue needs.
struct LanePosition {
  u32 rank;
  u32 low; // offsets into a tile of keys
  u32 high;
  float weight;
  double wide_weight;
};

// A table that all threads read, and one thread's own memory.
struct Space {
  BlockMerge *merges;
  LanePosition *positions; // [count of valid elements][target]
  bool *known;             // for each count, whether its positions are there
  void *keys;
  void *entries;
  i64 bytes; // up to the end of these
};

struct Strategy : OnHost {
  static constexpr auto kName = "host_lanes";
  static constexpr TopOrder kTopOrder = TopOrder::as_asked;
  static constexpr bool kReadsLengths = true;

  bool carries_indices; // through the network; else a selection looks for them in the row

  template <OneOf<op::Sort, op::TopK, op::Select> R>
  static Fit fit(const Task<R> &task, const Machine &machine) {
    constexpr bool kSelects = std::same_as<R, op::Select>;
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length;
    const bool streams = !kSelects && kept(task) * tuning[host_lanes_top_k_ratio] < n &&
                         n > shortest_stream(task, tuning);
    return {n <= kHostLanesLength &&
                (!task.request.has_indices() || kSelects || can_carry_indices(task)),
            suits_rows(task, tuning) && !streams && affords_tables(task, machine)};
  }

  // Whether the network, whose cost goes with the bytes, is the fastest way to order these rows.
  template <class R> static bool suits_rows(const Task<R> &task, const Tuning &tuning) {
    const bool selects_wide = std::same_as<R, op::Select> && task.key_bytes() >= 4;
    bool has_many_targets = false;
    if constexpr (std::same_as<R, op::Select>)
      has_many_targets =
          task.key_bytes() == 4 && task.request.query.count >= tuning[host_lanes_targets];
    const i64 longest =
        !task.request.has_indices()
            ? tuning[host_lanes_length] * (has_many_targets ? 8 : 4) / task.key_bytes()
        : selects_wide ? tuning[host_lanes_select_length]
                       : tuning[host_lanes_index_length];
    return task.rows.length <= least<i64>(longest, kHostLanesLength) &&
           task.rows.count >= tuning[host_lanes_rows];
  }

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine),
        carries_indices(task.request.has_indices() && can_carry_indices(task)) {}

  template <class R> i64 workspace_bytes(const Task<R> &task) const {
    return space(task, threads - 1, nullptr).bytes;
  }

  template <class R> Space space(const Task<R> &task, int worker, void *base) const {
    const i64 n = task.rows.length, padded = round_up(n, kBlock), key = task.key_bytes();
    const i64 key_bytes = round_up(padded * lane_pitch(int(key)) * key, kWorkspaceAlignment);
    const i64 entry_bytes = carries_indices ? padded * lane_pitch(8) * 8 : 0;
    Arena arena(base);
    Space space;
    space.merges = arena.take<BlockMerge>(padded / kBlock * kMergesPerBlock);
    const i64 position_bytes = table_bytes(task);
    const i64 known_bytes = position_bytes ? round_up(n + 1, kWorkspaceAlignment) : 0;
    arena.take(worker * (position_bytes + known_bytes + key_bytes + entry_bytes)); // other threads'
    space.positions = reinterpret_cast<LanePosition *>(arena.take(position_bytes));
    space.known = arena.take<bool>(known_bytes);
    space.keys = arena.take(key_bytes);
    space.entries = arena.take(entry_bytes);
    space.bytes = arena.bytes();
    return space;
  }

private:
  // Up to this length, what host_top_k spends on each row is more than the network takes.
  template <class R> static i64 shortest_stream(const Task<R> &task, const Tuning &tuning) {
    if (task.key_bytes() == 8) return tuning[host_lanes_wide_top_k_length];
    const bool is_cheap = task.key_bytes() < 4 || task.rows.are_columns();
    return tuning[host_lanes_top_k_length] * (is_cheap ? 2 : 1);
  }

  template <class R> static i64 table_bytes(const Task<R> &) { return 0; }

  static i64 table_bytes(const Task<op::Select> &task) {
    const i64 positions = (task.rows.length + 1) * task.request.query.count;
    return round_up(positions * i64(sizeof(LanePosition)), kWorkspaceAlignment);
  }

  template <class R> static bool affords_tables(const Task<R> &task, const Machine &machine) {
    return table_bytes(task) <= Strategy(task, machine).thread_budget(task, machine.tuning);
  }

  // 64-bit keys are ranked by counting, whose cost grows with the square of the length.
  template <class R> static bool can_carry_indices(const Task<R> &task) {
    return task.key_bytes() <= 4 || task.rows.length <= kHostRankedLength;
  }
};

} // namespace sel::host_lanes
