// core/tuning.hpp says what the names in these formulas mean. Here n is the length of one row.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// A sub-group sorts a row if n <= min(ragged_short_length, the entries that its lanes hold).
SEL_THRESHOLD(ragged_short_length, 512);
// Its share of the work, counted in elements, is at most ragged_share.
SEL_THRESHOLD(ragged_share, 16384);

// On a GPU, rows that may not fit on chip are sorted for their quantiles if targets >
// ragged_targets.
SEL_THRESHOLD(ragged_targets, 5);

// host_ragged sorts a row in a SIMD lane if n <= min(host_ragged_lanes_length, 64).
SEL_THRESHOLD(host_ragged_lanes_length, 64);

} // namespace sel
