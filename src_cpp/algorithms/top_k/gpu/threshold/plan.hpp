// threshold: top_k of a long row in about one read, for a k of up to a few thousand.
//
// A sample gives a limit that somewhat more than k elements meet. A group streams over the row,
// lists those in local memory, and selects the first k of them there. If the list fills up, it is
// cut down to k, which also tightens the limit. If it ends up too short, the row is read again with
// no limit. So a bad sample costs only time.
//
// A group that has a row to itself does all that in one launch. Groups that share a row each list
// a part of it, with the same limit, and a second launch joins their lists.
#pragma once

#include "algorithms/select/thresholds.hpp"
#include "algorithms/top_k/requests.hpp"
#include "algorithms/top_k/thresholds.hpp"
#include "core/task.hpp"

namespace sel::threshold {

// The elements that a group reads at a time, and the entries that its list holds.
constexpr int tile_of(int key_bytes) { return kGroup * kPolicy.stream_items(key_bytes); }
constexpr int room_of(int key_bytes) { return kGroup * kPolicy.listed_items(key_bytes); }

// After a cut, there must be room for a whole tile.
constexpr int greatest_k(int key_bytes) {
  return int(std::bit_floor(u32(room_of(key_bytes) - tile_of(key_bytes))));
}

struct Space {
  u32 *counts;   // [row][part]
  void *entries; // [row][part][k]
  i64 bytes;
};

struct Strategy {
  static constexpr auto kName = "threshold";
  static constexpr TopOrder kTopOrder = TopOrder::as_asked;
  static constexpr bool kReadsLengths = true;

  int parts; // groups to a row
  int sample_size;
  float sigmas;

  // `tournament` spends less on each row, and `bracket` on each element. Neither reads lengths.
  static Fit fit(const Task<op::TopK> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, k = task.request.k;
    const bool suits =
        k > tuning[tournament_count] && n <= tuning[threshold_longest] && !task.rows.are_columns();
    return {k <= greatest_k(task.key_bytes()) && n >> 31 == 0,
            n > tuning[threshold_length] && (suits || task.request.lengths)};
  }

  Strategy(const Task<op::TopK> &task, const Machine &machine)
      : sigmas(float(machine.tuning[bracket_decisigmas]) / 10) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, rows = task.rows.count;
    const i64 tiles = ceil_div(n, tile_of(task.key_bytes()));
    const i64 filling = machine.device.compute_units * tuning[threshold_groups_per_unit] / rows;
    const i64 affordable = workspace_budget(task, tuning) / (rows * list_bytes(task));
    const i64 most = clamped<i64>(least(filling, affordable), 1, kGroup);
    parts = tiles <= tuning[threshold_lone_tiles] ? 1 : int(ceil_div(tiles, ceil_div(tiles, most)));
    sample_size = int(clamped<i64>(round_up(n / tuning[threshold_stratum], kGroup), 2 * kGroup,
                                   room_of(task.key_bytes()) / 2));
  }

  i64 workspace_bytes(const Task<op::TopK> &task) const { return space(task, nullptr).bytes; }

  Space space(const Task<op::TopK> &task, void *base) const {
    const i64 lists = parts > 1 ? task.rows.count * parts : 0;
    Arena arena(base);
    return {arena.take<u32>(lists), arena.take(lists * list_bytes(task)), arena.bytes()};
  }

private:
  static i64 list_bytes(const Task<op::TopK> &task) {
    return task.request.k * (task.key_bytes() == 8 ? 12 : 8);
  }
};

} // namespace sel::threshold
