// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// A slice is sorted on chip, or in the host's lanes, only if its length <= on_chip_slice_length.
SEL_THRESHOLD(on_chip_slice_length, 4096);
// Shorter ones are read in passes too, if their mean length > panel_length. That bound is
// weighed_panel_length with weights, and spread_panel_length for the robust statistics. It is four
// times as high for a panel of few slices, which has less work between two of its barriers.
SEL_THRESHOLD(panel_length, 512);
SEL_THRESHOLD(weighed_panel_length, 128);
SEL_THRESHOLD(spread_panel_length, 1024);
// Contiguous slices share a panel only if length * slices <= contiguous_panel_elements.
SEL_THRESHOLD(contiguous_panel_elements, 65536);
// Work-groups may share a panel if length >= 2 * shared_slice_part, and take at least
// shared_slice_part elements each.
SEL_THRESHOLD(shared_slice_part, 16384);
// They look for up to shared_slice_targets targets at a time,
SEL_THRESHOLD(shared_slice_targets, 8);
// and share up to shared_slice_passes passes. One of them makes any others alone.
SEL_THRESHOLD(shared_slice_passes, 96);
// They have room to keep n * survivors_percent / 100 elements for later passes.
SEL_THRESHOLD(survivors_percent, 8);
// Counts have 64 bits if n >= huge_slice_length. Tests may lower it, but it must not be raised.
SEL_THRESHOLD(huge_slice_length, i64(1) << 31);

// host_statistics takes columns in lanes if length <= host_slice_lanes_length * targets.
SEL_THRESHOLD(host_slice_lanes_length, 1200);
// For quantiles without weights, it takes rows in lanes if length * bytes <= host_row_lanes_bytes *
// (targets + 1). Otherwise their length is at most host_lanes_index_length.
SEL_THRESHOLD(host_row_lanes_bytes, 1024);
// It sorts a slice with weights if length <= host_weighted_sort_length * targets^2. Passes are
// faster for a longer one.
SEL_THRESHOLD(host_weighted_sort_length, 160);
// With weights and targets > kHostTargets, lanes take a slice if length <=
// host_weighted_lanes_length.
SEL_THRESHOLD(host_weighted_lanes_length, 32);
// However many its targets, a slice is sorted only if its length <= host_slice_sort_length.
SEL_THRESHOLD(host_slice_sort_length, 1 << 30);

} // namespace sel
