// bracket: selection in the longest rows, in about one read. Two keys from a sample enclose the
// wanted rank, and one pass keeps the few keys between them. It shares radix_select's workspace:
//
//   TakeSample   writes the sample to `keys`
//   FindBounds   selects each bracket's `bounds` in the sample
//   KeepCandidates       reads the row, counts it against each bracket, and writes the candidates
//   to `keys`
//
// radix_select's kernels then finish among the candidates. If a bracket has missed its rank, or
// its candidates have overflowed, they read the row instead.
#pragma once

#include "algorithms/select/gpu/radix_select/plan.hpp"
#include "algorithms/select/sample_size.hpp"
#include "algorithms/sort/thresholds.hpp"

namespace sel::bracket {

constexpr int kFilterSlots = 3072; // candidates that a group stages in local memory
constexpr int kFilterTargets = 16; // that share its pass

struct Strategy {
  static constexpr auto kName = "bracket";
  static constexpr TopOrder kTopOrder = TopOrder::unordered;
  static constexpr i64 kMaxChunk = 1 << 16; // KeepCandidates stages 16-bit offsets

  radix_select::Strategy select;
  i64 chunk; // elements that one group filters

  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, targets = task.request.query.count;
    const bool is_small = bytes_of(task) * targets < tuning[bracket_bytes];
    const i64 most =
        n < tuning[long_bracket_length] ? tuning[select_targets] : tuning[long_bracket_targets];
    return {n >= kSubGroup && targets <= kFilterTargets,
            sample_pays(task, tuning) && !is_small && targets <= most};
  }

  // Results that are too many to order on chip take sorts, of which radix_select needs one fewer.
  static Fit fit(const Task<op::TopK> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, k = task.request.k;
    const i64 from = k > tuning[merge_length] ? tuning[bracket_sort_bytes] : tuning[bracket_bytes];
    return {n >= kSubGroup && k >> 32 == 0, sample_pays(task, tuning) &&
                                                k < n / tuning[bracket_top_k_ratio] &&
                                                bytes_of(task) >= from};
  }

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine)
      : select(task, machine, sampling_for(task, machine.tuning)) {
    // A group takes as much of the row as will, on average, not overfill its staging slots.
    const i64 n = task.rows.length, tile = kGroup * kPolicy.filter_items(task.key_bytes());
    const i64 fitting =
        kFilterSlots / task.request.wanted().count * n / greatest<i64>(select.sampling.capacity, 1);
    const i64 filling = task.rows.count * n / machine.busy_groups();
    const i64 most = least(least(fitting, filling), least(machine.tuning[filter_chunk], kMaxChunk));
    chunk = greatest<i64>(most / tile, 1) * tile;
  }

  template <class R> i64 workspace_bytes(const Task<R> &task) const {
    return select.workspace_bytes(task);
  }

private:
  template <class R> static i64 bytes_of(const Task<R> &task) {
    return task.rows.count * task.rows.length * task.key_bytes();
  }

  // One histogram settles a byte, which no sample can beat.
  template <class R> static bool sample_pays(const Task<R> &task, const Tuning &tuning) {
    const i64 from = task.rows.are_columns() ? tuning[column_bracket_length]
                                             : tuning[bracket_length] * 4 / task.key_bytes();
    return task.rows.length >= from && task.key_bytes() > 1;
  }

  static Sampling sampling_for(const Task<op::Select> &task, const Tuning &tuning) {
    const i64 targets = least<i64>(task.request.query.count, tuning[sample_targets]);
    return plan_sampling(task.rows.length, tuning[sample_limit] * targets, std::nullopt, tuning);
  }

  static Sampling sampling_for(const Task<op::TopK> &task, const Tuning &tuning) {
    return plan_sampling(task.rows.length, tuning[sample_limit], task.request.k, tuning);
  }
};

} // namespace sel::bracket
