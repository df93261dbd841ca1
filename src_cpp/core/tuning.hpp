// The planner's thresholds. Each family declares its own in thresholds.hpp, and those that several
// share are here. They decide how long a call takes, but never its answer. `make sweep` measures
// both sides of each, and tests lower them to reach the paths for large inputs with small ones.
//
// Their comments use these names:
//
//   n         the length of a row            rows      how many there are
//   bytes     the size of a key              targets   the ranks or quantiles wanted of each row
//   units     a GPU's compute units          threads   those that a plan for the host uses
//
// A strategy is *good* where the planner should take it; see Fit in core/task.hpp.
#pragma once

#include "core/common.hpp"

#include <vector>

#define SEL_THRESHOLD(name, default_value) inline const Threshold name(#name, default_value)

namespace sel {

// It enters itself in the list of all, so that no file has to name every family.
struct Threshold {
  const char *name;
  i64 default_value;
  std::size_t number = all().size();

  Threshold(const char *name, i64 default_value) : name(name), default_value(default_value) {
    all().push_back(this);
  }

  static std::vector<const Threshold *> &all() {
    static std::vector<const Threshold *> thresholds;
    return thresholds;
  }
};

// The value of each threshold, for one planner.
class Tuning {
public:
  Tuning() {
    for (const Threshold *threshold : Threshold::all()) values_.push_back(threshold->default_value);
  }

  i64 operator[](const Threshold &threshold) const { return values_[threshold.number]; }
  void set(const Threshold &threshold, i64 value) { values_[threshold.number] = value; }

private:
  std::vector<i64> values_;
};

// Where a strategy has a choice, it keeps to
//   workspace <= workspace_floor + input bytes * percent / 100,
// with several_targets_percent for a selection with targets > 1, and workspace_percent otherwise.
SEL_THRESHOLD(workspace_floor, 4 << 20);
SEL_THRESHOLD(workspace_percent, 9);
SEL_THRESHOLD(several_targets_percent, 18);

// A GPU is kept busy by busy_groups = units * groups_per_unit,
SEL_THRESHOLD(groups_per_unit, 8);
// or by one item to a row if rows >= item_rows.
SEL_THRESHOLD(item_rows, 32768);
// For primitives/gpu/walk.hpp, chunk = max(rows * n / walkers, walk_chunk).
SEL_THRESHOLD(walkers, 16384);
SEL_THRESHOLD(walk_chunk, 1024);

// On the host, threads = min(rows * n / host_grain, cores), and at least 1.
SEL_THRESHOLD(host_grain, 32768);
// The threads share each row if n >= host_split_length and idle * host_idle_ratio > rows, where
// idle = round_up(rows, threads) - rows is the threads that whole rows would leave without work.
SEL_THRESHOLD(host_split_length, 131072);
SEL_THRESHOLD(host_idle_ratio, 4);

// On a GPU, results go back to their elements by primitives/gpu/unsort.hpp if n >= unsort_length.
SEL_THRESHOLD(unsort_length, 1 << 21);
// Each of its deals divides a window into at most 2^unsort_digit_bits.
SEL_THRESHOLD(unsort_digit_bits, 8);

} // namespace sel
