// host_ranked: long rolling windows. A thread sorts a tile once, for all the windows in it. A
// window is then a set of ranks, a bit for each, and its element of rank k is the one at the set's
// k-th bit. Each step changes two bits of that set, and all quantiles share it.
#pragma once

#include "algorithms/windows/requests.hpp"
#include "algorithms/windows/thresholds.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_ranked {

constexpr i64 kResultCost = 8; // the elements of work that a result counts for

// A thread's memory.
struct Space {
  void *raw;
  void *keys;
  u64 *order;     // for sorting
  u32 *positions; // by rank
  u32 *ranks;     // by position
  u64 *bits;      // the window's set
  u32 *counts;    // of that set
  i64 bytes;
};

struct Strategy : OnHost {
  static constexpr auto kName = "host_ranked";

  i64 tile; // its elements

  static Fit fit(const Task<op::Roll> &, const Machine &) { return {true}; }

  // Tiles overlap by a window. Long ones have fewer windows' worth, to save memory.
  Strategy(const Task<op::Roll> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length * kResultCost, machine) {
    const WindowAxis &axis = task.request.axis;
    const i64 smallest = machine.tuning[host_ranked_tile];
    tile = least(axis.places(), clamped(4 * axis.size, smallest, 2 * axis.size + 2 * smallest));
    threads = int(least<i64>(threads, task.rows.count * pieces(axis)));
  }

  // The results of a tile, and the tiles of a row.
  i64 piece(const WindowAxis &axis) const { return tile - axis.size + 1; }
  i64 pieces(const WindowAxis &axis) const { return ceil_div(axis.length, piece(axis)); }

  Space space(const Task<op::Roll> &task, void *base) const {
    const i64 words = ceil_div(tile, 64);
    Arena arena(base);
    Space space;
    space.raw = arena.take(tile * task.key_bytes());
    space.keys = arena.take(tile * task.key_bytes());
    space.order = arena.take<u64>(tile);
    // Each position takes the place of half an entry that has been read.
    space.positions = reinterpret_cast<u32 *>(space.order);
    space.ranks = arena.take<u32>(tile);
    space.bits = arena.take<u64>(words);
    space.counts = arena.take<u32>(words / 32 + 8);
    space.bytes = arena.bytes();
    return space;
  }

  i64 workspace_bytes(const Task<op::Roll> &task) const {
    return threads * space(task, nullptr).bytes;
  }
};

} // namespace sel::host_ranked
