// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// keep_top with only a k is a top_k and a FillAround if n >= keep_by_top_k_length and
// k <= min(n / keep_by_top_k_ratio, keep_by_top_k_count).
SEL_THRESHOLD(keep_by_top_k_length, 8192);
SEL_THRESHOLD(keep_by_top_k_ratio, 64);
SEL_THRESHOLD(keep_by_top_k_count, 1024);

// top_p_bisect is good if n <= top_p_bisect_length.
SEL_THRESHOLD(top_p_bisect_length, 1024);

// A histogram has bins = min(n / 4, top_p_bins), rounded down to a power of two.
SEL_THRESHOLD(top_p_bins, 2048);
// The last pass lists up to min(max(n / 16, 32), top_p_list) undecided elements.
SEL_THRESHOLD(top_p_list, 512);
// In top_p_histogram, groups to a row = min(units * top_p_groups_per_unit / rows, n / top_p_part).
SEL_THRESHOLD(top_p_groups_per_unit, 4);
SEL_THRESHOLD(top_p_part, 4096);
// They share top_p_rounds histograms for k, and as many for p. If n >= top_p_long_length, they
// share all that a search can take.
SEL_THRESHOLD(top_p_rounds, 2);
SEL_THRESHOLD(top_p_long_length, 1 << 20);

} // namespace sel
