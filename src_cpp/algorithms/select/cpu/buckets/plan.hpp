// host_buckets: selection in deep columns, and for many targets. A thread reads a tile of
// neighbouring rows once, and then works in its cache:
//
//   count     a sample of each row spreads its keys over 256 bins, and the row is counted into them
//   claim     the counts say which bins hold the wanted ranks
//   sift      each row keeps only the keys of those bins
//   select    the ranks are found among those few
//
// If the bins are uneven, a row keeps more keys, which costs only time.
#pragma once

#include "algorithms/select/requests.hpp"
#include "algorithms/select/thresholds.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_buckets {

constexpr int kLanes = 32; // the rows of a tile
constexpr int kBinBits = 8, kBins = 1 << kBinBits;
constexpr int kSortedKeys = 64;    // so few are sorted sooner than selected from
constexpr i64 kMaxLength = 0xffff; // counts have 16 bits

// One thread's memory.
struct Space {
  void *keys;          // [element][lane]
  u8 *bins;            // the same
  void *sifted;        // one row's
  Position *positions; // [lane][target]
  i64 bytes;
};

struct Strategy : OnHost {
  static constexpr auto kName = "host_buckets";

  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, targets = task.request.query.count;
    const Strategy plan(task, machine);
    const i64 row_targets = task.key_bytes() < 4 ? tuning[host_bucket_row_targets]
                                                 : tuning[host_quickselect_targets] + 1;
    // host_quickselect counts bytes as they are.
    const bool pays = (task.key_bytes() > 1 || task.request.has_indices()) &&
                      (task.rows.are_columns() || targets >= row_targets);
    const i64 several =
        greatest(tuning[host_bucket_several_length], tuning[host_bucket_target_length] * targets);
    const i64 one =
        task.request.has_indices() ? tuning[host_bucket_index_length] : tuning[host_bucket_length];
    const i64 shortest = (targets > 1 ? several : one) * 4 / task.key_bytes();
    // It gains less on contiguous rows, so those must share out evenly.
    const i64 fewest = plan.threads * (task.rows.are_columns() ? kLanes / 2 : 2 * kLanes);
    return {n <= kMaxLength, pays && n >= shortest && task.rows.count >= fewest &&
                                 space(task, nullptr).bytes <= plan.thread_budget(task, tuning)};
  }

  Strategy(const Task<op::Select> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine) {}

  i64 workspace_bytes(const Task<op::Select> &task) const {
    return threads * space(task, nullptr).bytes;
  }

  static Space space(const Task<op::Select> &task, void *base) {
    const i64 n = task.rows.length;
    Arena arena(base);
    Space space;
    space.keys = arena.take(n * kLanes * task.key_bytes());
    space.bins = arena.take<u8>(n * kLanes);
    space.sifted = arena.take(n * task.key_bytes());
    space.positions = arena.take<Position>(kLanes * task.request.query.count);
    space.bytes = arena.bytes();
    return space;
  }
};

} // namespace sel::host_buckets
