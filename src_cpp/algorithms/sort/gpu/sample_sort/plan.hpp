// sample_sort: long rows of 32- or 64-bit keys. It deals a row into buckets that fit in local
// memory, and a group sorts each bucket there. No group ever waits for another.
//
// The deal has one or more *levels*. The first divides the row into `fan_out` *segments*, and each
// later one divides each of those again. A level has two kernels:
//
//   Sample   a group for each segment sorts a sample of it, and picks the splitters
//   Deal     a group orders one tile of a segment by bucket, writes it back in one piece, and notes
//            where each bucket's *run* ends in it
//
// So a bucket is a run in each tile, and nothing has to be counted beforehand. Whoever reads the
// bucket next gathers those runs: the next level, or
//
//   SortBucket   a group for each bucket of the last level sorts it, and writes the results
//
// Deals are not stable. With indices that does not matter, since a key and its index move together
// and are compared together. Without them, equal keys have equal bits, except for zeros and NaNs:
//
//   Restore   copies those from the input again, in their order
//
// A bad sample makes a bucket too long for local memory. SortBucket then merges it in global
// memory.
#pragma once

#include "algorithms/sort/gpu/radix_sort/plan.hpp"
#include "algorithms/sort/requests.hpp"
#include "algorithms/sort/thresholds.hpp"
#include "core/arena.hpp"
#include "core/task.hpp"

namespace sel::sample_sort {

constexpr int kMaxLevels = 4;
constexpr int kCellsPerBucket = 8; // in a segment's guide

// The entries in a tile, which is also the most that SortBucket sorts at once.
constexpr int tile_of(int entry_bytes) { return kGroup * kPolicy.tile_items(entry_bytes); }

// An item looks after each bucket, and a run should be long enough to fill a transaction.
constexpr int max_fan_out(int entry_bytes) { return least(kGroup, tile_of(entry_bytes) / 16); }

// A stretch of a row's sorted order.
struct RowSegment {
  u32 start, length;
};

// Where a tile of a segment begins among the runs that make up the segment.
struct Cursor {
  u32 run;      // the one that has the tile's first entry
  u32 position; // of that run's first entry in the segment
};

// The sizes of guide.hpp's types, which depend on the keys.
constexpr int kGuideBytes = 64;
constexpr int line_bytes(int key_bytes) { return kCellsPerBucket + 2 * key_bytes + 8; }

// What a level leaves in memory. Each table has the rows one after another.
struct LevelSpace {
  i64 segments, tiles; // to a row. Some of the tiles' numbers are not used
  RowSegment *bounds;  // [segment]
  void *guides;        // [segment]
  void *lines;         // [segment][bucket]
  Cursor *cursors;     // [tile]
  u16 *ends;           // [bucket][tile], or in the last level [tile][bucket]
};

struct Space {
  LevelSpace levels[kMaxLevels];
  radix_sort::Space few_digits;
  u32 *tallies; // [row][tile], for Restore
  // The last level writes to the first buffer, and those before it take turns. Without indices, the
  // result is the second buffer.
  void *entries[2];
  u32 *positions[2]; // beside 64-bit keys
  BlockSizes bytes;
};

struct Strategy {
  static constexpr auto kName = "sample_sort";

  int levels = 1;
  int fan_out;
  int sample_bits;                                // a sample has 2^sample_bits entries
  std::optional<radix_sort::Strategy> few_digits; // is tried first
  i64 busy_groups;
  i64 max_allocation;

  static Fit fit(const Task<op::Sort> &task, const Machine &machine) {
    const i64 buffer = task.rows.count * task.rows.length * least(entry_bytes(task), 8);
    return {task.key_bytes() >= 4 && task.rows.length >> 32 == 0 &&
            buffer + kWorkspaceAlignment <= machine.device.max_allocation};
  }

  Strategy(const Task<op::Sort> &task, const Machine &machine)
      : busy_groups(machine.busy_groups()), max_allocation(machine.device.max_allocation) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, tile = tile_of(entry_bytes(task));
    const i64 widest = clamped<i64>(tuning[sample_fan_out], 2, max_fan_out(entry_bytes(task)));
    const auto buckets_at = [&](i64 percent) { return ceil_div(n * 100, tile * percent); };
    while (levels < kMaxLevels && power(widest, levels) < buckets_at(tuning[fullest_percent]))
      ++levels;

    // A small task gets shorter buckets, so that more of the device works on it.
    const i64 spreading =
        least(n / tuning[least_bucket], 2 * machine.device.compute_units / task.rows.count);
    const i64 buckets = greatest(buckets_at(tuning[filled_percent]), spreading);
    for (fan_out = 2; fan_out < widest && power(fan_out, levels) < buckets;) ++fan_out;

    // The more room a bucket has to spare, the smaller the sample can be.
    const i64 filled = n * 100 / (power(fan_out, levels) * tile);
    const i64 per_bucket =
        ceil_div(tuning[bucket_samples] * greatest<i64>(filled * filled, 625), 2500);
    sample_bits =
        bit_length(clamped<i64>(fan_out * per_bucket * least(levels, 2), fan_out, tile) - 1);

    if (task.key_bytes() == 8 && n >= tuning[few_digits_length] &&
        !(task.request.values && task.request.indices)) {
      few_digits.emplace(task, machine);
      few_digits->spreads = false; // that would take one more buffer
    }
  }

  BlockSizes workspace_bytes(const Task<op::Sort> &task) const { return space(task, {}).bytes; }

  // Splitters are searched by halves, so their tables have a power of two of places.
  int places() const { return int(std::bit_ceil(u32(fan_out))); }

  Space space(const Task<op::Sort> &task, const Blocks &blocks) const {
    const i64 rows = task.rows.count, n = task.rows.length, tile = tile_of(entry_bytes(task));
    const bool indices = task.request.has_indices();
    Arena tables(blocks[0]);
    Space space{};
    if (few_digits) space.few_digits = few_digits->tables(task, tables, true);
    for (int number = 0; number < levels; ++number) {
      LevelSpace &level = space.levels[number];
      level.segments = power(fan_out, number);
      level.tiles = n / tile + level.segments;
      const i64 segments = rows * level.segments;
      level.bounds = tables.take<RowSegment>(segments);
      level.guides = tables.take(segments * kGuideBytes);
      level.lines = tables.take(segments * places() * line_bytes(task.key_bytes()));
      level.cursors = tables.take<Cursor>(number > 0 ? rows * level.tiles : 0);
      level.ends = tables.take<u16>(rows * level.tiles * fan_out);
    }
    space.tallies =
        !indices && is_float(task.type) ? tables.take<u32>(rows * space.levels[0].tiles) : nullptr;

    SplitArena arena(blocks, max_allocation);
    arena.take(tables.bytes());
    for (int b = 0; b < 2; ++b) {
      const i64 entries = b == 0 || (indices && levels > 1) ? rows * n : 0;
      space.entries[b] = arena.take(entries * least(entry_bytes(task), 8));
      space.positions[b] = arena.take<u32>(entry_bytes(task) > 8 ? entries : 0);
    }
    space.few_digits.keys[0] = space.entries[0];
    // The second is never used, but the CPU runtime may load from it all the same.
    space.few_digits.positions[0] = space.few_digits.positions[1] = space.positions[0];
    space.bytes = arena.sizes();
    return space;
  }

private:
  static int entry_bytes(const Task<op::Sort> &task) {
    return task.key_bytes() + (task.request.has_indices() ? 4 : 0);
  }

  static i64 power(i64 base, int exponent) {
    return exponent == 0 ? 1 : base * power(base, exponent - 1);
  }
};

} // namespace sel::sample_sort
