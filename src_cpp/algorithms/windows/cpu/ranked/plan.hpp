// host_ranked: long rolling windows, and filters of any shape. A thread sorts a tile once, for all
// the windows in it. A window is then a set of ranks, a bit for each, and its element of rank k is
// the one at the set's k-th bit. roll-inl.hpp keeps one set, and changes two bits at each step.
// filter-inl.hpp puts each set together from three lines of a table, as `ranked` does.
#pragma once

#include "algorithms/windows/thresholds.hpp"
#include "algorithms/windows/tiling.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_ranked {

constexpr int kLines = 192;      // of a filter's table, at most
constexpr int kLinesAtOnce = 32; // that a search may read, from any line on
constexpr i64 kResultCost = 8;   // the elements of work that a result counts for

// A thread's memory.
struct Space {
  void *raw;
  void *keys;
  u64 *order;  // for each rank, its position in the lower bits
  void *index; // by position: the rank in a rolling tile, and the lines in a filter's
  u64 *bits;   // a rolling window's set, or a filter's table
  u32 *counts; // of that set
  i64 bytes;
};

struct Strategy : OnHost {
  static constexpr auto kName = "host_ranked";

  i64 tile;            // its elements
  Triple<int> results; // of a filter's tile
  int pitch = 1;       // the lines of its table, with the spare ones

  static Fit fit(const Task<op::Roll> &, const Machine &) { return {true}; }
  static Fit fit(const Task<op::Filter> &, const Machine &) { return {true}; }

  // Tiles overlap by a window. Long ones have fewer windows' worth, to save memory.
  Strategy(const Task<op::Roll> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length * kResultCost, machine), results{} {
    const WindowAxis &axis = task.request.axis;
    const i64 smallest = machine.tuning[host_ranked_tile];
    tile = least(axis.places(), clamped(4 * axis.size, smallest, 2 * axis.size + 2 * smallest));
    threads = int(least<i64>(threads, task.rows.count * pieces(axis)));
  }

  Strategy(const Task<op::Filter> &task, const Machine &machine)
      : OnHost(result_count(task) * kResultCost, machine) {
    const Tuning &tuning = machine.tuning;
    const i64 area = window_of(task.request).product();
    const i64 capacity = greatest(tuning[host_ranked_tile], tuning[host_ranked_ratio] * area);
    results = Tiling::largest(task.request, least(capacity, i64(1) << 31), kLines);
    const Tiling tiling(task, results);
    tile = tiling.span(task.request).product();
    pitch = results.z + results.y + results.x + kLinesAtOnce;
    threads = int(least<i64>(threads, tiling.count()));
  }

  // The results of a rolling tile, and the tiles of a row.
  i64 piece(const WindowAxis &axis) const { return tile - axis.size + 1; }
  i64 pieces(const WindowAxis &axis) const { return ceil_div(axis.length, piece(axis)); }

  template <class R> Space space(const Task<R> &task, void *base) const {
    const i64 words = ceil_div(tile, 64);
    Arena arena(base);
    Space space;
    space.raw = arena.take(tile * task.key_bytes());
    space.keys = arena.take(tile * task.key_bytes());
    space.order = arena.take<u64>(tile);
    space.index = arena.take(tile * (std::same_as<R, op::Roll> ? sizeof(u32) : sizeof(u64)));
    space.bits = arena.take<u64>(words * pitch);
    space.counts = arena.take<u32>(words / 32 + 8);
    space.bytes = arena.bytes();
    return space;
  }

  template <class R> i64 workspace_bytes(const Task<R> &task) const {
    return threads * space(task, nullptr).bytes;
  }
};

} // namespace sel::host_ranked
