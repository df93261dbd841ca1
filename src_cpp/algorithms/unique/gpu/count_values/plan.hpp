// census: the distinct integers of a row that spans few values, from a table with a bin for each.
// The row is cut into parts, which are tallied apart, and then the bins that are not empty are
// listed. On a GPU a group tallies one slice of the bins, as many as fit in its local memory, so
// each part is read once for every slice. On the host each part has a whole table.
#pragma once

#include "core/counter.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::census {

constexpr int kSliceBins = kLocalBytes / sizeof(u32);
constexpr int kListedBins = 64; // by one item

// A part's tallies have 32 bits.
inline i64 fewest_parts(const Task<op::Census> &task) { return (task.rows.length >> 31) + 1; }

struct Space {
  Counter *tallies;
  i64 *offsets; // in the results, for each item that lists bins
  i64 bytes;
};

struct Strategy {
  static constexpr auto kName = "items";

  i64 slices;
  i64 parts;

  static Fit fit(const Task<op::Census> &, const Machine &) { return {true}; }

  Strategy(const Task<op::Census> &task, const Machine &machine)
      : slices(ceil_div(task.request.bins, kSliceBins)) {
    const i64 worthwhile = ceil_div(task.rows.length, machine.tuning.census_part);
    const i64 filling = machine.tuning.census_waves * machine.busy_groups() / slices;
    parts = greatest(least(worthwhile, filling), fewest_parts(task));
  }

  static Space space(const Task<op::Census> &task, void *base) {
    Arena arena(base);
    Counter *tallies = arena.take<Counter>(task.request.bins);
    i64 *offsets = arena.take<i64>(ceil_div(task.request.bins, kListedBins) + 1);
    return {tallies, offsets, arena.bytes()};
  }

  static i64 workspace_bytes(const Task<op::Census> &task) { return space(task, nullptr).bytes; }
};

struct HostStrategy : OnHost {
  static constexpr auto kName = "host_items";

  // Neighbouring elements take turns among the copies of a small table, so that equal ones do not
  // wait for each other's increments.
  static constexpr int kCopies = 4;

  i64 parts;
  i64 pitch; // from one copy to the next, in bins
  int copies;

  static Fit fit(const Task<op::Census> &, const Machine &) { return {true}; }

  HostStrategy(const Task<op::Census> &task, const Machine &machine)
      : OnHost(task.rows.length, machine),
        pitch(round_up(task.request.bins, kCacheLine) + kCacheLine / sizeof(u32)),
        copies(task.request.bins <= machine.tuning.host_copied_bins ? kCopies : 1) {
    const i64 affordable = workspace_budget(task, machine.tuning) / part_bytes();
    const i64 worthwhile = task.rows.length / task.request.bins;
    parts = greatest(least<i64>(threads, least(affordable, worthwhile)), fewest_parts(task));
  }

  i64 part_bytes() const { return copies * pitch * i64(sizeof(u32)); }
  i64 workspace_bytes(const Task<op::Census> &) const { return parts * part_bytes(); }
};

// The bins of keys. The last also takes those beyond it, which only a row that has changed can
// have.
template <class K> struct Bins {
  K first_key = 0;
  u32 last;

  SEL_FN Bins(const Codec<K> &codec, const K *least_value, i64 count) : last(u32(count - 1)) {
    if (least_value) first_key = codec.encode_integer(*least_value);
  }

  SEL_FN u32 of(K key) const {
    if constexpr (sizeof(K) <= 2) return key;
    return u32(least<K>(key - first_key, last));
  }
  SEL_FN K key(i64 bin) const { return K(first_key + bin); }
};

} // namespace sel::census
