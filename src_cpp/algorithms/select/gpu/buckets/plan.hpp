// buckets: selection in deep columns, and for many targets, in two reads. A group takes a few
// neighbouring rows, and works in rounds, of which the first nearly always settles everything. In a
// round, a small sample of each row says how to spread its keys evenly over some bins. One read
// counts the row into those, and a second lists the keys of the bins that hold a wanted rank.
//
// A bin with too many keys to list is the range of a further round. primitives/gpu/members.hpp says
// how the items share the rows, and round.hpp has the phases. It is one launch, and needs no
// workspace.
#pragma once

#include "algorithms/select/gpu/bitonic/plan.hpp"

namespace sel::buckets {

constexpr int kBinsPerItem = 16;
constexpr int kBins = kBinsPerItem * kGroup; // shared among a group's rows
constexpr i64 kMaxLength = 1 << 21;          // so a count shares its word with the claims

// The keys that a group can list in what is left of its local memory.
SEL_FN constexpr int list_slots(int key_bytes) { return key_bytes == 8 ? 1136 : 2784; }

struct Strategy {
  static constexpr auto kName = "buckets";

  int rows;         // to a group: a power of two
  int longest_list; // of one bin

  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, targets = task.request.query.count;
    if (searches(task) > kGroup || n > kMaxLength) return {false};
    const bool suits_rows =
        targets > 1 || (task.rows.are_columns() && n <= tuning[bucket_depth] &&
                        (!task.request.has_indices() || n >= tuning[bucket_index_length]));
    // A group's work on its bins must be small beside that on its elements.
    const Fit rival = bitonic::Strategy::fit(task, machine);
    const i64 least_work = rival.applies && rival.good ? tuning[bucket_elements_over_bitonic]
                                                       : tuning[bucket_elements];
    const bool is_busy = n * most_rows(task, tuning) >= least_work;
    // Rivals give a long row many groups.
    const bool fills_device = task.rows.count * tuning[bucket_part] >= n;
    return {true, suits_rows && is_busy && fills_device && lists_fit(task, 1, tuning)};
  }

  Strategy(const Task<op::Select> &task, const Machine &machine)
      : rows(most_rows(task, machine.tuning)) {
    while (rows > 1 && task.rows.count < rows * machine.device.compute_units) rows /= 2;
    longest_list =
        int(least<i64>(machine.tuning[bucket_list], 2 * list_slots(task.key_bytes()) / rows));
  }

private:
  static i64 searches(const Task<op::Select> &task) {
    return i64(task.request.query.count) * (task.request.query.interpolates() ? 2 : 1);
  }

  // The lanes on one contiguous row should load at least 32 bytes together.
  static int most_rows(const Task<op::Select> &task, const Tuning &tuning) {
    int rows = task.rows.are_columns() ? kSubGroup : kSubGroup / 8;
    while (rows > 1 && (rows * searches(task) > kGroup || !lists_fit(task, rows, tuning)))
      rows /= 2;
    return rows;
  }

  // Whether a group of so many rows can expect to list all the bins that it claims.
  static bool lists_fit(const Task<op::Select> &task, i64 rows, const Tuning &tuning) {
    const i64 in_bin = ceil_div(tuning[bucket_crowding] * task.rows.length * rows, kBins);
    const i64 listed = least(in_bin * task.request.query.count, task.rows.length) * rows;
    return listed <= list_slots(task.key_bytes());
  }
};

} // namespace sel::buckets
