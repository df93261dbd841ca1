// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// A slice is sorted on chip, or in the host's lanes, only if its length <= on_chip_slice_length.
SEL_THRESHOLD(on_chip_slice_length, 4096);
// Several work-groups share a slice if its length >= 2 * shared_slice_part, and take at least
// shared_slice_part elements each.
SEL_THRESHOLD(shared_slice_part, 16384);
// They share min(rounds, shared_clip_rounds) rounds of clipping. One of them makes any others
// alone.
SEL_THRESHOLD(shared_clip_rounds, 16);
// They have room to list n * survivors_percent / 100 elements for later passes.
SEL_THRESHOLD(survivors_percent, 8);

// host_statistics sorts a slice for one weighted quantile if its length <=
// host_weighted_sort_length. Passes are faster for a longer one.
SEL_THRESHOLD(host_weighted_sort_length, 4096);
// With weights and targets > kHostTargets, lanes take a slice if length <=
// host_weighted_lanes_length.
SEL_THRESHOLD(host_weighted_lanes_length, 32);
// However many its targets, a slice is sorted only if its length <= host_slice_sort_length.
SEL_THRESHOLD(host_slice_sort_length, 1 << 30);

} // namespace sel
