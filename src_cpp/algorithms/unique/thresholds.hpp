// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// unique downloads the range of 32- and 64-bit integers if n >= count_values_length,
SEL_THRESHOLD(count_values_length, 1 << 16);
// and counts them instead of sorting if range <= min(n, count_values_range).
SEL_THRESHOLD(count_values_range, 1 << 18);
// count_values cuts the row into parts = min(n / count_values_part, count_values_waves *
// busy_groups / (slices of the bins)).
SEL_THRESHOLD(count_values_part, 65536);
SEL_THRESHOLD(count_values_waves, 4);
// host_count_values keeps several copies of its table if bins <= host_copied_bins.
SEL_THRESHOLD(host_copied_bins, 2048);

} // namespace sel
