// multi_select: many quantiles of a very long row. One histogram serves them all, and only the keys
// of the bins that hold a wanted rank are sorted. Rows take turns in one workspace.
//
//   FindScale    a sample gives the `scale` from keys to bins
//   CountBins    reads the row, and counts it into `counts`
//   ClaimBins    turns the counts into running sums, and sets `is_claimed` and `dropped`
//   Sift         reads the row again, and leaves the claimed bins' `sifted` many `keys`
//   radix_sort   sorts those in place
//   ReadOff      writes the results
//
// If the bins are uneven, it sorts more keys, and at worst all. Bytes have a bin for every key, and
// so skip Sift and the sort.
#pragma once

#include "algorithms/select/requests.hpp"
#include "algorithms/select/scale.hpp"
#include "algorithms/select/thresholds.hpp"
#include "algorithms/sort/gpu/radix_sort/plan.hpp"

#include <numeric>

namespace sel::multi_select {

constexpr int kBinBits = 12, kBins = 1 << kBinBits;
constexpr int kMaxTargets = 0x7fff; // the claims on a bin are counted in 16 bits

// The first two start as zero.
struct Space {
  u32 *counts;
  u32 *sifted;
  i64 zeroed_bytes;
  void *scale;
  u8 *is_claimed;
  u32 *dropped; // for each bin, the keys before it that are not sifted
  void *keys;
  void *sort_space;
  i64 bytes;
};

struct Strategy {
  static constexpr auto kName = "multi_select";

  radix_sort::Strategy sort;
  i64 groups; // that share a read

  // It knows no element's index, so it cannot tell a zero's sign either.
  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const Query &query = task.request.query;
    const bool needs_index =
        task.request.has_indices() || (is_float(task.type) && !query.interpolates());
    if (needs_index || task.rows.length >> 31 != 0 || query.count > kMaxTargets) return {false};
    const i64 fewest =
        task.key_bytes() == 1 ? tuning[byte_multi_select_targets] : tuning[multi_select_targets];
    // Its workspace is one block, with room to spare for the query's table.
    return {Strategy(task, machine).workspace_bytes(task) <= machine.device.max_allocation / 2,
            query.count >= fewest && query.count <= tuning[multi_select_most_targets] &&
                task.rows.length >= tuning[multi_select_length] && !task.rows.are_columns()};
  }

  Strategy(const Task<op::Select> &task, const Machine &machine)
      : sort(sort_task(task), machine),
        groups(clamped<i64>(task.rows.length / machine.tuning[multi_select_part], 1,
                            machine.busy_groups())) {}

  // One row of keys, as unsigned integers.
  static Task<op::Sort> sort_task(const Task<op::Select> &task) {
    const int bytes = task.key_bytes();
    Task<op::Sort> keys{bytes == 2 ? Type::UInt16 : bytes == 4 ? Type::UInt32 : Type::UInt64};
    keys.rows.length = task.rows.length;
    return keys;
  }

  i64 workspace_bytes(const Task<op::Select> &task) const { return space(task, nullptr).bytes; }

  Space space(const Task<op::Select> &task, void *base) const {
    Arena arena(base);
    Space space;
    space.counts = arena.take<u32>(kBins);
    space.sifted = arena.take<u32>(1);
    space.zeroed_bytes = arena.bytes();
    space.scale = arena.take<Scale<u64>>(1);
    space.is_claimed = arena.take<u8>(kBins);
    space.dropped = arena.take<u32>(kBins);
    const bool sifts = task.key_bytes() > 1;
    space.keys = arena.take(sifts ? task.rows.length * task.key_bytes() : 0);
    const BlockSizes blocks = sifts ? sort.workspace_bytes(sort_task(task)) : BlockSizes{};
    space.sort_space = arena.take(std::accumulate(blocks.begin(), blocks.end(), i64(0)));
    space.bytes = arena.bytes();
    return space;
  }
};

} // namespace sel::multi_select
