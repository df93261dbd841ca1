// host_adaptive_sort: sorts a row at a time, in the first of these ways that suits what the row
// holds.
//
//   presorted-inl.hpp  a row that is in order already, or in reverse order, is copied
//   count-inl.hpp      keys that span a small range are counted
//   two_step-inl.hpp   the same for a long argsort, where the range is not quite so small
//   deal-inl.hpp       a long row of 8-byte items is dealt into buckets that fit in the cache
//   split-inl.hpp      Highway's VQSort; threads that share a row first split it between them
//
// The last two sort items: keys, or entries that pack a key with its index. They need not be
// stable, since equal keys are equal values, and no two entries are equal.
//
//   source-inl.hpp     reads the row
//   bins-inl.hpp       counts it by bin and scatters it, for counting and for dealing
//   run-inl.hpp        chooses the way, and the items
#pragma once

#include "algorithms/sort/requests.hpp"
#include "algorithms/sort/thresholds.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_adaptive_sort {

constexpr i64 kProbedLength = 512; // a shorter row is not worth a look for a shortcut
constexpr int kCells = 4096; // stretches of the keys, in each of which dealing takes them as even
constexpr i64 kBucketItems = 4096; // with its spare copy and its slots, a bucket stays in L2
constexpr i64 kMostBuckets = 2048; // and so do the cache lines that a scatter has open
constexpr i64 kBucketSlack = 8;    // a bucket may be so many times the average
constexpr i64 kMostRoom = 7 * kBucketItems; // a larger bucket gets no slots
constexpr i64 kSamplesPerBucket = 8;

// The tables of bins-inl.hpp: the bins' starts, and for each thread its counts and its cursors.
struct TableShape {
  i64 bins;
  int threads;

  i64 pitch() const { return round_up(bins + 1, kCacheLine); }
  i64 entries(bool scatters) const { return pitch() * (1 + (scatters ? 2 : 1) * threads); }
};

// One cell's part of the map from items to buckets, in deal-inl.hpp.
struct Cell {
  u32 offset;
  u32 slope;
};

// The scratch of a row.
struct Space {
  void *entries; // unless they fit in the results
  void *tables;
  u64 *sample;
  Cell *cells;
  u64 *spares; // for each thread, room for a bucket and for its slots
  i64 bytes;
};

// The sizes for sorting rows of one length.
struct SortSizes {
  int threads; // that share a row
  i64 count_range = 0;
  i64 buckets = 0; // a power of two, or 0 if rows are not dealt
  i64 bucket_room = 0;
  i64 table_bytes = 0; // for counting
  i64 entry_bytes = 0;
  i64 deal_length;
  i64 gathered_bytes;

  template <class R>
  SortSizes(const Task<R> &task, const Tuning &tuning, int threads, bool wide_indices)
      : threads(threads), deal_length(tuning[host_deal_length]),
        gathered_bytes(threads == 1 ? tuning[host_gathered_bytes] : 0) {
    const i64 n = task.rows.length, key = task.key_bytes();
    const bool indices = task.request.has_indices(), fits_32_bits = n >> 32 == 0;
    if (key == 1) {
      count_range = 256;
      table_bytes = TableShape{count_range, threads}.entries(indices) * 8;
      return;
    }
    // A bin costs each thread about as much as an element. Sorting values alone is a cheaper rival.
    if (n >= kProbedLength && fits_32_bits && (key == 2 || !is_float(task.type))) {
      count_range = least(tuning[host_count_range], n / threads / (indices ? 1 : 2));
      if (key == 2) count_range = least<i64>(count_range, 1 << 16);
      table_bytes = TableShape{count_range, threads}.entries(indices) * 4;
    }
    if (n >= greatest(deal_length, kProbedLength) && fits_32_bits && (indices || key == 8)) {
      buckets = clamped<i64>(std::bit_ceil(u64(n / kBucketItems)), 16, kMostBuckets);
      bucket_room = least(n / buckets * kBucketSlack, kMostRoom);
    }
    if (indices) {
      const bool may_be_wide = !fits_32_bits || (key == 8 && threads > 2);
      entry_bytes = n * (may_be_wide ? 16 : wide_indices ? 0 : 8);
    }
  }

  i64 spare_pitch() const { return round_up(2 * bucket_room, kCacheLine); }

  Space space(void *base) const {
    Arena arena(base);
    Space space;
    space.entries = arena.take(entry_bytes);
    const i64 counting_bytes = arena.bytes() + round_up(table_bytes, kWorkspaceAlignment);
    space.tables = arena.take<u32>(buckets ? TableShape{buckets, threads}.entries(true) : 0);
    space.sample = arena.take<u64>(buckets * kSamplesPerBucket);
    space.cells = arena.take<Cell>(buckets ? kCells : 0);
    space.spares = arena.take<u64>(threads * spare_pitch());
    space.bytes = greatest(arena.bytes(), counting_bytes); // a row is counted or dealt, not both
    return space;
  }
};

struct Strategy : RowSchedule {
  static constexpr auto kName = "host_adaptive_sort";

  SortSizes sizes;

  static Fit fit(const Task<op::Sort> &, const Machine &) { return {true}; }

  Strategy(const Task<op::Sort> &task, const Machine &machine)
      : RowSchedule(task, machine, true),
        sizes(task, machine.tuning, split ? threads : 1, task.request.has_wide_indices()) {
    scratch_bytes = sizes.space(nullptr).bytes;
  }
};

} // namespace sel::host_adaptive_sort
